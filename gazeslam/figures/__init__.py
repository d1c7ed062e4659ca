"""Figures and tables for a paper, from sweeps, runs and bare trajectory files: `plot`."""
