"""Gazebo's SDF worlds and models."""
