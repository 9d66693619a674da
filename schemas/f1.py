"""F1 of predicted labels against gold ones. A turn has any number of each."""

from collections.abc import Collection, Hashable, Sequence

import numpy as np

from schemas.estimates import SHARE, Floats, Jackknife, jackknife, ratio

Labels = Sequence[Collection[Hashable]]
"""The type of a list with each turn's labels, as a set, list or tuple but never a bare string."""


def macro_f1(dialogues: Sequence[str], gold: Labels, predicted: Labels) -> Jackknife:
    """Return the mean F1 over labels, with its jackknife over dialogues.

    As in scikit-learn, a label counts if it is gold or predicted at least once.
    """

    def of_totals(totals: Floats) -> Floats:
        hits, uses = np.split(totals, 2, axis=-1)
        return np.asarray((hits / np.maximum(uses, 1)).sum(-1) / (uses > 0).sum(-1))

    return jackknife(dialogues, np.hstack(_counts(gold, predicted)), of_totals, SHARE)


def micro_f1(dialogues: Sequence[str], gold: Labels, predicted: Labels) -> Jackknife:
    """Return the F1 of all uses of labels pooled together, with its jackknife over dialogues."""
    rows = np.column_stack([counts.sum(axis=1) for counts in _counts(gold, predicted)])
    return jackknife(dialogues, rows, ratio, SHARE)


def _counts(gold: Labels, predicted: Labels) -> tuple[Floats, Floats]:
    """Return the numerators and denominators of F1, as two arrays of turns by labels.

    The first holds twice the correct predictions, and the second the gold plus the predicted uses.
    """
    used = dict.fromkeys(label for labels in (*gold, *predicted) for label in labels)
    codes = {label: code for code, label in enumerate(used)}
    marks = np.zeros((2, len(gold), len(codes)))
    for turn, sides in enumerate(zip(gold, predicted, strict=True)):
        for side, labels in enumerate(sides):
            marks[side, turn, [codes[label] for label in labels]] = 1
    return 2 * marks[0] * marks[1], marks[0] + marks[1]
