"""Moving objects seen by a moving camera: masks, tracks, and top-down bias towards a target."""
