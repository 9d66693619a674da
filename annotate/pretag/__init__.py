"""Taggers, which draft labels for dialogues. They know nothing of the workspace."""
