"""The simulated building, robot, sensors and ground truth."""
