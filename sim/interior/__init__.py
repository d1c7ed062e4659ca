"""What a floor plan looks like from inside."""
