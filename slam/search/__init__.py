"""Finding known objects on the way, and marking them on the map."""
