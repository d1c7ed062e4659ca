"""A module per `[mission] kind`, each with a subclass of `MissionSettings` named `SETTINGS`."""
