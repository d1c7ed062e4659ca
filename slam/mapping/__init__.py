"""The landmark database, its upkeep and its saved form."""
