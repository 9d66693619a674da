"""What counts: from a dialogue's evidence and the lead's policy to its outcome.

`decision.decide` is the one function that says which labels are published. It has no I/O, and
knows nothing of earlier decisions. `evidence` holds its inputs and `outcome` its result.
"""
