"""The picture of a run as it goes, in a window or a video."""
