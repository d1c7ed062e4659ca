"""Self-localisation on a learned route, by key frames. It needs no calibration and no odometry."""
