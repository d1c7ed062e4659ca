"""Makes things happen to the robot: the events of a scenario, and mishaps that the seed draws."""
