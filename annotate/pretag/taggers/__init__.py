"""Drafting labels with a language model. Nothing here knows of the workspace."""
