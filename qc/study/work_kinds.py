"""The kinds of work in which answers are given. Agreement is measured in each by itself."""

BLIND, PREFILLED, IMPORTED, RATING = "blind", "prefilled", "imported", "rating"
"""The kinds of work: without pre-tags, correcting them, read from a file, or rating labels."""
WORK_TITLES = {BLIND: "blind", PREFILLED: "pre-filled", IMPORTED: "imported", RATING: "rating"}


WORKS = (BLIND, IMPORTED, PREFILLED)
"""The kinds of labelling work, from the most to the least independent of pre-tags."""
