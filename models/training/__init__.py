"""Building a bundle from a recipe."""
