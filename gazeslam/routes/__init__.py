"""Learning a route from a folder of frames or a video, and locating later frames on it."""
