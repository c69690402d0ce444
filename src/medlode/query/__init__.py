"""Reading a dataset and tagging text, without Beam: what the interactive commands and notebooks use."""
