"""The robot's side: tracking, mapping, gaze and navigation. Never sees the truth."""
