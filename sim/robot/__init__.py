"""The robot in the physics engine, and the route that it follows."""
