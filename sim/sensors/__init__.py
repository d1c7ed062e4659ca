"""What the sensors make of the truth."""
