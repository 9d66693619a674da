"""What a label says about each thing that is estimated, in any version of a scheme."""

from collections.abc import Hashable, Mapping
from typing import Any, assert_never

import numpy as np

from qc.estimating.evidence import Quantity
from schemas.fields import Choice, Choices, Option, Scale
from schemas.labels import Label
from schemas.versions import Versions

Countable = Choice | Choices | Scale


class Answers:
    """Numbers a field's distinct answers. Answer 0 is none."""

    def __init__(self, field: Countable, versions: Versions) -> None:
        self._field, self._versions = field, versions
        self._codes: dict[Hashable, int] = {None: 0}
        self._rows: list[list[float]] = [[np.nan] * len(field.names)]

    def code(self, label: Label | None) -> int:
        if label is None or not (
            descent := self._versions.descents(label.version).get(self._field.name)
        ):
            return 0
        given = label.stored.get(descent.earlier.name)
        if given is None:
            return 0
        key = label.version, repr(given)
        if key not in self._codes:
            row = self._row(given, descent.names)
            self._codes[key] = 0 if np.isnan(row).all() else len(self._rows)
            self._rows += [row] * bool(self._codes[key])
        return self._codes[key]

    def quantities(self) -> list[Quantity]:
        field, table = self._field, np.array(self._rows, dtype=float)
        columns = zip(map(str, field.names), table.T, strict=True)
        if isinstance(field, Scale):
            bounds = min(field.levels), max(field.levels)
            return [Quantity(name, values, "mean", bounds) for name, values in columns]
        found = [Quantity(name, values) for name, values in columns]
        if isinstance(field, Choice) and field.ordered and field.numeric:
            levels = np.array(field.options, dtype=float)
            # A mean needs all of today's levels on offer, and one of them chosen.
            means = np.where(table.sum(axis=1) == 1, table @ levels, np.nan)
            found.append(Quantity(None, means, "mean", (levels.min(), levels.max())))
        return found

    def _row(self, given: Any, present: Mapping[Option, Option]) -> list[float]:
        """An option that was not on offer is unknown. One that was, and was not chosen, is absent.

        So an answer whose option was later split or dropped still counts against the others.
        """
        field, offered = self._field, set(present.values())
        match field:
            case Choice() | Choices():
                names = given if isinstance(field, Choices) else [given]
                chosen = {present.get(name) for name in names}
                return [name in chosen if name in offered else np.nan for name in field.names]
            case Scale():
                scores = {present.get(item): score for item, score in given.items()}
                return [np.nan if (s := scores.get(item)) is None else s for item in field.names]
            case _:
                assert_never(field)
