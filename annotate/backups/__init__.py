"""Backing up a workspace, and restoring it."""
