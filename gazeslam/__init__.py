"""A testbed for robot navigation by visual attention."""
