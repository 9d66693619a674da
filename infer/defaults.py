"""Defaults that the command line shows in its help, before any model's library is loaded."""

from pathlib import Path

DEFAULT_RUN_DIR = Path("runs")
