"""The SQLite file in which the service remembers verdicts, alerts and repairs."""
