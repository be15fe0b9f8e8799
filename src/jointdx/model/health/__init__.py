"""What each joint does when it is healthy, whatever the method that names its faults."""
