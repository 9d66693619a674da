"""Comparing and combining several runs' drafts, where there are no accepted labels."""
