"""From a few lines of settings to a furnished building."""
