"""What goes where inside the walls, and the meshes of it all."""
