"""The layouts that a table of ratings can have."""
