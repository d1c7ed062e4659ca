"""What the pictures and the odometry show of the camera itself, with no help from the filter."""
