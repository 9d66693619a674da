"""Grading the qualification exam, and telling each candidate what they missed."""
