"""What the robot does in each navigation mission."""
