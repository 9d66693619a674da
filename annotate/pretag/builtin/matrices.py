"""The numbers that a fitted model learns from: a field's values and TF-IDF features."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, assert_never

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import hstack
from scipy.special import logit
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from annotate.pretag.builtin.rulebook import Clues, Fittable
from schemas.fields import Choice, Choices, Option, Scale

Numbers = NDArray[np.float64]

# Naming an option raises F1 when its probability exceeds half the F1 that can be reached.
_THRESHOLD = 0.38
# Ridge regression pulls every score towards its mean, which alone would starve the rare levels.
_RARE_LEVEL_BOOST = 0.1


class Code:
    """Converts a field's values to rows of numbers and back, with a column for each option or item.

    NaN stands for what is not known.
    """

    def __init__(self, field: Fittable) -> None:
        self.field = field
        self.bounds = (field.levels[0], field.levels[-1]) if isinstance(field, Scale) else (0, 1)

    def encode(self, values: Sequence[Any], unknown: Sequence[Collection[Option]] = ()) -> Numbers:
        """Return a matrix with one row for each value.

        `unknown` lists for each value the options that were added after it, whose cells become NaN.
        """
        names = self.field.names
        rows = np.array([self._row(value) for value in values], dtype=float).reshape(-1, len(names))
        for row, later in zip(rows, unknown, strict=False):
            if later:
                row[[name in later for name in names]] = np.nan
        return rows

    def _row(self, value: Any) -> list[Any]:
        field = self.field
        if value is None:
            return [None] * len(field.names)
        match field:
            case Choice():
                return [option == value for option in field.options]
            case Choices():
                return [option in value for option in field.options]
            case Scale():
                return [value.get(item) for item in field.items]
            case _:
                assert_never(field)

    def decode(self, scores: Numbers, means: Numbers) -> list[Any]:
        """Return the field's best valid value for each row of scores.

        `means` is the mean row of the training labels, by which rare options are favoured a little.
        """
        field = self.field
        match field:
            case Choice():
                boosted = scores / np.fmax(means, 0.05) ** _RARE_LEVEL_BOOST
                return [
                    field.options[index] for index in np.nan_to_num(boosted, nan=-np.inf).argmax(1)
                ]
            case Choices():
                named = scores >= _THRESHOLD
                # Choose at least the best option, unless none is allowed and all scores are low.
                least = 2 * _THRESHOLD if field.allow_none else 0
                needed = np.nansum(scores.clip(0), axis=1) >= least
                named[needed, np.nan_to_num(scores[needed], nan=-np.inf).argmax(1)] = True
                return [[field.options[index] for index in np.flatnonzero(row)] for row in named]
            case Scale():
                nearest = np.abs(scores[..., None] - field.levels).argmin(axis=-1)
                levels = np.array(field.levels, dtype=object)[nearest]
                levels[np.isnan(scores)] = None
                return [dict(zip(field.items, row, strict=True)) for row in levels.tolist()]
            case _:
                assert_never(field)

    def closeness(self, scores: Numbers, values: Sequence[Any]) -> Numbers:
        """Return for each turn how near its scores lie to its chosen value, as rough log-odds."""
        gaps = np.abs(scores.clip(*self.bounds) - self.encode(values))
        return np.asarray(logit(np.nanprod(1 - gaps.clip(0.02, 0.95), axis=1).clip(max=0.98)))

    def right(self, values: Sequence[Any], targets: Numbers) -> NDArray[np.bool_]:
        """Return for each turn whether its value equals the accepted one, ignoring unknown
        options.
        """
        return np.asarray(((self.encode(values) == targets) | np.isnan(targets)).all(axis=1))


def column_means(rows: Numbers) -> Numbers:
    """Return the mean of each column, ignoring NaN. A column of only NaN has the mean NaN."""
    known = (~np.isnan(rows)).sum(axis=0)
    return np.where(known, np.nansum(rows, axis=0) / np.maximum(known, 1), np.nan)


_LEAST_TURNS = 2
"""In how many training turns an n-gram must occur to be used as a feature."""


@dataclass(frozen=True)
class RawFeatures:
    """The n-gram counts and the rules' features of some turns, one row a turn, before TF-IDF."""

    passages: list[Any]
    signs: Any

    def rows(self, chosen: NDArray[np.bool_]) -> "RawFeatures":
        return RawFeatures([block[chosen] for block in self.passages], self.signs[chosen])


class Vocabulary:
    """The n-grams of all training turns, by which any turn is turned into counts.

    It is built once for all folds. `Weighting` then keeps only the n-grams of its own training
    turns.
    """

    def __init__(self, clues: Sequence[Clues]) -> None:
        self.weights = [passage.weight for passage in clues[0].passages]
        self._signs = DictVectorizer()
        self._counters = [
            CountVectorizer(token_pattern=r"\S+", ngram_range=(1, p.longest), min_df=_LEAST_TURNS)
            for p in clues[0].passages
        ]
        self.training = RawFeatures(
            [c.fit_transform(_texts(clues, index)) for index, c in enumerate(self._counters)],
            self._signs.fit_transform([e.signs for e in clues]),
        )

    def count(self, clues: Sequence[Clues]) -> RawFeatures:
        return RawFeatures(
            [c.transform(_texts(clues, index)) for index, c in enumerate(self._counters)],
            self._signs.transform([e.signs for e in clues]),
        )


class Weighting:
    """Turns n-gram counts into TF-IDF features, as fitted on one model's training turns."""

    def __init__(self, training: RawFeatures, weights: Sequence[float]) -> None:
        self._blocks = []
        for block, weight in zip(training.passages, weights, strict=True):
            kept = np.flatnonzero(block.getnnz(axis=0) >= _LEAST_TURNS)
            tfidf = TfidfTransformer(sublinear_tf=True).fit(block[:, kept])
            self._blocks.append((kept, tfidf, weight))

    def matrix(self, counts: RawFeatures) -> Any:
        pairs = zip(counts.passages, self._blocks, strict=True)
        blocks = [weight * tfidf.transform(raw[:, kept]) for raw, (kept, tfidf, weight) in pairs]
        return hstack([*blocks, counts.signs], format="csr", dtype=np.float32)


def _texts(clues: Sequence[Clues], index: int) -> list[str]:
    # The mark tells opening words from others, and means that no vocabulary is ever empty.
    return [f"^ {e.passages[index].words}" for e in clues]
