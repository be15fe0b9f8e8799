"""What is normal for each joint, how far a recording lies from it, and when a change has lasted."""
