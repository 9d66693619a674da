"""One reader for each published layout of dialogues."""
