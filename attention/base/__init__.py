"""What every package builds on: errors, settings, compilation and file handling."""
