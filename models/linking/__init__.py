"""Typed spans in, mentions with concept ids out. `linker.Linker` is the way in."""
