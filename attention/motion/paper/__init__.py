"""The four-module attention model of moving objects, which never estimates the background's motion."""
