"""The two renderers."""
