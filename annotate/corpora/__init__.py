"""Readers for dialogue files. They know nothing of the workspace."""
