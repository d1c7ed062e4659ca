"""The mapper, which alone begins, keeps and drops landmarks, and the map's saved form."""
