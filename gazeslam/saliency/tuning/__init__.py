"""Evolving a model's settings."""
