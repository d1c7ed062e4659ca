"""File formats that know nothing of runs: text tables, trajectories, archives, occupancy grids."""
