"""Which robots to watch, and whom to tell."""
