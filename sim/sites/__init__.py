"""The user's own building, from a ROS map or a 3-D scene, and a tour of it."""
