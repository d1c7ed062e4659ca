"""Furniture, textures and pictures, all generated."""
