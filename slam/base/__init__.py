"""Geometry and the sensor contract: all that the robot and the simulator share."""
