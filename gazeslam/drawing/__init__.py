"""Figures and moving pictures of runs."""
