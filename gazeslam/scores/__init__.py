"""A run judged by the truth: its poses, its matches, its map and its budget."""
