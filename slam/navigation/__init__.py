"""Driving by what the robot believes: occupancy grid, planner, steering and missions."""
