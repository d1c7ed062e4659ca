"""Top-down knowledge of the object sought: its contour and its colours."""
