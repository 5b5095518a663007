"""The built-in networks, as torch modules."""
