"""The walls and the route of a building, checked, and its floor plan."""
