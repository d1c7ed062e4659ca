"""The worth of what a model picks, as landmarks."""
