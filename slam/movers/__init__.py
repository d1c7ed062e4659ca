"""Moving things, found with the help of the robot's known motion."""
