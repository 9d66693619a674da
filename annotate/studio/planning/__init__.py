"""Deciding who gets which turns. A plan is stored in the workspace and needs no server."""
