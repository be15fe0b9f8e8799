"""From a file's column names to channels. Each maker's names are in conventions.py."""
