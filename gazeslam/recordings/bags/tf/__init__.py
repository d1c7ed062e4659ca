"""tf: the tree of frames, and which of them are the robot and its camera."""
