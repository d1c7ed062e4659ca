"""Readers of the user's meshes, URDF models and Gazebo worlds."""
