"""A sweep's figures, tables and page."""
