"""Where to point the head."""
