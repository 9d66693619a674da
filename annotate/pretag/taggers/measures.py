"""How well drafts of a choice or a scale match accepted values, and the constant to beat."""

from collections.abc import Collection, Sequence
from typing import Any, assert_never

import numpy as np

from annotate.pretag.builtin.matrices import Code
from annotate.pretag.builtin.rulebook import Fittable
from schemas.estimates import SHARE, Jackknife, jackknife, jackknife_mean, ratio
from schemas.f1 import Labels, micro_f1
from schemas.fields import Choice, Choices, Option, Scale


class Accepted:
    """One field's accepted values at some turns, against which drafts are scored.

    Options and items that are unknown at a turn are left out of every score.
    """

    def __init__(
        self,
        field: Fittable,
        dialogues: Sequence[str],
        values: Sequence[Any],
        unknown: Sequence[Collection[Option]] = (),
    ) -> None:
        """Take each turn's dialogue id, its accepted value, and the options added after its
        label.
        """
        self.field, self.dialogues, self.code = field, dialogues, Code(field)
        self.rows = self.code.encode(values, unknown)
        self._known = ~np.isnan(self.rows)

    @property
    def metric(self) -> str:
        match self.field:
            case Choice():
                return "accuracy"
            case Choices():
                return "micro-F1"
            case Scale():
                return "share of scores exact"
            case _:
                assert_never(self.field)

    def score(self, drafts: Sequence[Any]) -> Jackknife:
        """Return the drafts' accuracy, micro-F1 or share of exact scores, by the kind of field.

        A draft that is None counts as wrong.
        """
        drafted = self.code.encode(drafts)
        match self.field:
            case Choice():
                undecided = ((drafted == 1) & ~self._known).any(axis=1)
                right = ((drafted == 1) & (self.rows == 1)).any(axis=1)
                return jackknife_mean(self.dialogues, np.where(undecided, np.nan, right))
            case Choices():
                return micro_f1(self.dialogues, *self.labels(drafts))
            case Scale():
                counts = (drafted == self.rows).sum(axis=1), self._known.sum(axis=1)
                return jackknife(self.dialogues, np.column_stack(counts), ratio, SHARE)
            case _:
                assert_never(self.field)

    def error(self, drafts: Sequence[Any]) -> Jackknife:
        """Return the mean absolute difference between a scale's drafted and accepted scores."""
        gaps = np.abs(self.code.encode(drafts) - self.rows)
        counts = np.nansum(gaps, axis=1), (~np.isnan(gaps)).sum(axis=1)
        low, high = self.code.bounds
        return jackknife(self.dialogues, np.column_stack(counts), ratio, (0, high - low + 1e-9))

    def labels(self, drafts: Sequence[Any]) -> tuple[Labels, Labels]:
        """Return the accepted options and the drafted options of each turn, as two lists.

        For a scale, these are the items that score above the lowest level.
        """
        names, low = self.field.names, self.code.bounds[0]
        accepted, drafted = (
            [[names[index] for index in np.flatnonzero(row)] for row in (rows > low) & self._known]
            for rows in (self.rows, self.code.encode(drafts))
        )
        return accepted, drafted

    def constant(self) -> list[Any]:
        """Return the baseline that gives the single best answer at every turn, as a list of drafts.

        That answer is chosen on the very labels that it is scored on, which can only favour it.
        """
        field, uses = self.field, np.nansum(self.rows, axis=0)
        best: Any
        match field:
            case Choice():
                best = field.options[int(uses.argmax())]
            case Choices():
                order = np.argsort(-uses, kind="stable")
                asked = self._known.sum(axis=0)[order].cumsum()
                f1 = 2 * uses[order].cumsum() / np.maximum(asked + uses.sum(), 1)
                best = [field.options[index] for index in order[: f1.argmax() + 1]]
            case Scale():
                modes = (self.rows[..., None] == field.levels).sum(axis=0).argmax(axis=1)
                best = {
                    item: field.levels[index]
                    for item, index in zip(field.items, modes, strict=True)
                }
            case _:
                assert_never(field)
        return [best] * len(self.rows)
