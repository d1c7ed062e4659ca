"""What proves that a kept run is the one that a sweep would make now."""
