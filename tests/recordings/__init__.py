"""Records what tomkit says of seeded studies, so that two versions of it can be compared.

    python -m tests.recordings record NEW [--workspaces DIR] [--only STUDY]
    python -m tests.recordings diff OLD NEW

To record another checkout, run `python -P` with that checkout and then this one in PYTHONPATH.
"""
