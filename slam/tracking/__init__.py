"""Following attended points from frame to frame."""
