"""A recorded camera, whatever holds its pictures: its lens, its place on the robot and its mask."""
