"""Watching robots as they run: sources, verdicts, alerts, their history and a dashboard."""
