"""The command line."""

from gazeslam.cli.app import main as main
