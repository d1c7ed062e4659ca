"""What every package builds on: errors, settings, compilation, files and text."""
