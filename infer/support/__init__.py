"""The MENTOS method for emotional-support dialogues, its baselines and their evaluation.

One model, the reasoner, infers the supporter's Belief, Emotion and Intent. Another, the generator,
is given these as sentences, called knowledge, and writes the supporter's reply.
"""
