"""The one description of what is visible, which both renderers and the scoring rays read."""
