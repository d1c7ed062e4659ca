"""Text tables, trajectory files, and the comparison of two trajectories."""
