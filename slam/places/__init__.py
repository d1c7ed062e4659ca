"""Where the robot is after its tracking has broken, or after a long loop: views, submaps, and one test."""
