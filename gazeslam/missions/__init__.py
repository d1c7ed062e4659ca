"""A module per `[mission] kind`, each with a subclass of `protocol.Mission` named `MISSION`."""
