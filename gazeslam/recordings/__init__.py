"""Recorded sensor data as a source of frames: folders, videos, bags and bearing logs."""
