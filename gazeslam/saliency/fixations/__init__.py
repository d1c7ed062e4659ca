"""Scoring and tuning against recorded eye fixations."""
