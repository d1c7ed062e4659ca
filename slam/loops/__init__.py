"""Recognising stored landmarks, and proving the match before the filter sees it."""
