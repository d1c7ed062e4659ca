"""What the robot can tell of its own sensors and its own estimate, with no truth."""
