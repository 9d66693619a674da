"""The persuasion method TTBYS (Ma et al.), its baselines, their evaluation and the chat agents.

TTBYS infers the persuadee's desire and belief, and then the persuader's next strategy. It does so
from a language model and from experiences, which are labelled turns of other dialogues.
"""
