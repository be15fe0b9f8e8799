"""Alerts: raising and storing them, sending them by webhook or MQTT, and exporting the confirmed ones."""
