"""The scenario schema, its loader and the built-in scenarios."""
