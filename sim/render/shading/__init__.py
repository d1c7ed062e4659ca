"""From the triangle at each pixel to its colour."""
