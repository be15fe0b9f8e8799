"""A reader for each format, and the registry that chooses among them."""
