"""The geometry of a building as seen from above: walls, rooms and solids."""
