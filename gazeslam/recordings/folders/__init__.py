"""Recordings as folders of plain files: images, a video or bearings, with odometry."""
