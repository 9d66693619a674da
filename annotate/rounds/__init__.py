"""Rounds of work for annotators: who gets what, and how their answers become labels.

Nothing here knows of Label Studio. `plan` stores a round's tasks, with one module in `kinds` for
each kind of round. `answers` stores the answers, and `answer_labels` makes labels of them.
"""
