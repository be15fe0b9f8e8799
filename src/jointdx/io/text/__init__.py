"""Text as people save it: cells, headers, rows and dates."""
