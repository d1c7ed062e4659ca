"""The command line."""

from gazeslam.cli.entry import main as main
