"""From a file's stamps to one even clock."""
