"""What each joint's current or torque should be, learned from healthy logs with no description of the robot."""
