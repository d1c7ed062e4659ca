"""The default tracker: corners, matched with their first views."""
