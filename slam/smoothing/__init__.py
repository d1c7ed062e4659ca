"""The path, the map and the calibration in hindsight, for images and bearing logs alike."""
