"""The front end for sensors that give identified bearings instead of images."""
