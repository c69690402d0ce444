"""One module for each format that citations arrive in."""
