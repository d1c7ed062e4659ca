"""Finding stored landmarks near where the filter expects them, and proving the match before it is used."""
