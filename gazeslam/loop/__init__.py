"""The frame loop, and what it is made of: a source of frames, a robot, a log and a clock."""
