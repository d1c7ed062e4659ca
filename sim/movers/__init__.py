"""People and carts: their bodies, their gait, and where they go."""
