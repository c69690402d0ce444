"""Whole jobs, and how they are launched."""
