"""Moving objects: detection in the user's videos, and its scoring against true masks."""
