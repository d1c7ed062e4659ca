"""Mesh files: glTF, OBJ, COLLADA, PLY and STL."""
