"""MENTOS: a reasoner infers the supporter's states, and a generator replies in their light."""
