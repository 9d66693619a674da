"""`infer score`: every metric for every system, with intervals and paired differences."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from infer.metrics import distinct
from infer.metrics.bleu import Bleu
from infer.metrics.meteor import Meteor
from infer.metrics.metric import Metric
from infer.metrics.rows import ResponseRow, read_responses
from infer.metrics.sentences import SentenceCosine
from infer.metrics.vectors import check_vectors
from infer.metrics.words import Greedy, WordCosine, WordVectors
from schemas.errors import InputError, Notice
from schemas.estimates import Estimate, Jackknife, group_codes
from schemas.results import short_repr

TITLES = {
    "bleu4": "BLEU-4",
    "meteor": "METEOR",
    "distinct3": "Distinct-3",
    "c_w": "C_W",
    "c_s": "C_S",
    "greedy": "Greedy",
}
CONSTANT = "Constant reply"
"""The name of the baseline system that gives the same comforting reply to every turn."""
CONSTANT_REPLY = (
    "I'm sorry to hear that you are going through this. It sounds really hard, and I can "
    "understand why you feel that way."
)
_COSINES = ("c_w", "c_s", "greedy")
_LEAST_KNOWN_SHARE = 0.5
"""The share of tokens that the word vectors must know, below which the user is warned."""


@dataclass(frozen=True)
class SystemScores:
    """One system's score on each response metric, and its differences from another system."""

    system: str
    rows: int
    dialogues: int
    failed: int
    """The number of rows with no response.

    They are scored as empty text, which can raise only Distinct-3.
    """
    scores: dict[str, Estimate]
    """The system's score on each metric, times 100, with its interval."""
    against: str | None
    """The name of the system that this one is compared with, if any."""
    differences: dict[str, Estimate]
    """This system's scores minus those of the system `against`, paired by dialogue."""


@dataclass(frozen=True)
class ResponseScores:
    """The result of scoring responses: each system's scores, and how they were computed."""

    systems: list[SystemScores]
    variants: dict[str, str]
    """A description of exactly how each metric was computed, by the metric's name."""
    missing: dict[str, str]
    """For each metric that could not be computed, the reason and how to install what it needs."""
    notes: list[str]
    skipped: list[Notice]

    __repr__ = short_repr


class ResponseScorer:
    """Scores systems' responses against references on the chosen metrics.

    Making one looks for every metric's resources, so make it before paying for responses. A metric
    that was asked for by name and is unavailable raises InputError. Any other unavailable metric is
    left out, and listed in `missing`.
    """

    def __init__(self, metrics: Sequence[str] | None = None, vectors: str | Path | None = None):
        self._names = list(TITLES) if metrics is None else _parse_metric_names(metrics)
        self._named = metrics is not None
        self.missing: dict[str, str] = {}
        self.metrics: dict[str, Metric] = {}
        check_vectors(vectors)
        self._vectors = cache(lambda: WordVectors(vectors))
        makers: dict[str, Callable[[], Metric]] = {
            "bleu4": Bleu,
            "meteor": Meteor,
            "c_w": lambda: WordCosine(self._vectors()),
            "c_s": SentenceCosine,
            "greedy": lambda: Greedy(self._vectors()),
        }
        for name in self._names:
            if name not in makers:
                continue
            if name == "greedy" and "c_w" in self.missing:
                self.missing[name] = self.missing["c_w"]
                continue
            try:
                self.metrics[name] = makers[name]()
            except InputError as error:
                self._record_missing(name, error)

    def score(
        self, systems: Mapping[str, Sequence[ResponseRow]], against: Mapping[str, str] | None = None
    ) -> ResponseScores:
        """Score every system on every metric, with its paired differences from another system.

        That other system is its entry in `against`, or else the first system.
        """
        measured, notes = self._measure(systems), []
        first, results = next(iter(systems)), []
        for name, rows in systems.items():
            other: str | None = (against or {}).get(name, first)
            if other == name:
                other = None
            elif other and _references_by_turn(rows) != _references_by_turn(systems[other]):
                notes.append(f"{name} and {other} answer different turns, so they are not paired.")
                other = None
            if "distinct3" in measured[name] and any(row.response is None for row in rows):
                notes.append(f"{name} lacks responses, and less text tends to raise Distinct-3.")
            own, theirs = measured[name], measured[other] if other else {}
            results.append(
                SystemScores(
                    name,
                    len(rows),
                    len({row.dialogue for row in rows}),
                    sum(row.response is None for row in rows),
                    {m: own[m].estimate() for m in own},
                    other,
                    {m: (own[m] - theirs[m]).estimate() for m in theirs},
                )
            )
        variants = {
            name: self.metrics[name].variant if name in self.metrics else distinct.VARIANT
            for name in measured[first]
        }
        if {"c_w", "greedy"} & variants.keys():
            known = self._vectors().known_share
            if known < _LEAST_KNOWN_SHARE:
                notes.append(
                    f"The word vectors know only {known:.0%} of the tokens. The rest all count as "
                    "one word, which inflates C_W and Greedy."
                )
        return ResponseScores(results, variants, dict(self.missing), notes, [])

    def _measure(
        self, systems: Mapping[str, Sequence[ResponseRow]]
    ) -> dict[str, dict[str, Jackknife]]:
        """Compute each system's score on each metric, in full and with each dialogue left out.

        All systems' rows go through a metric together, since starting it is the slow part.
        """
        every = [row for rows in systems.values() for row in rows]
        references = [" ".join(row.reference.split()) for row in every]
        responses = [" ".join((row.response or "").split()) for row in every]
        counts = {}
        for name, metric in self.metrics.items():
            try:
                counts[name] = metric.counts(references, responses)
            except InputError as error:
                self._record_missing(name, error)
        measured: dict[str, dict[str, Jackknife]] = {system: {} for system in systems}
        start = 0
        for system, rows in systems.items():
            own, groups = slice(start, start + len(rows)), group_codes([r.dialogue for r in rows])
            start = own.stop
            for name in self._names:
                bounds = -100.0 if name in _COSINES else 0.0, 100.0
                if name == "distinct3":
                    found = distinct.distinct3(responses[own], groups)
                    measured[system][name] = Jackknife(*found, bounds)
                elif name in counts:
                    sums = np.zeros((groups.max() + 1, counts[name].shape[1]))
                    np.add.at(sums, groups, counts[name][own])
                    scores = self.metrics[name].score(np.vstack([sums.sum(0), sums.sum(0) - sums]))
                    measured[system][name] = Jackknife(float(scores[0]), scores[1:], bounds)
        return measured

    def _record_missing(self, name: str, error: InputError) -> None:
        """Record that a metric is unavailable, or raise the error if the user asked for
        it by name.
        """
        if self._named:
            raise error
        self.missing[name] = str(error)


def score_responses(
    files: Sequence[str | Path],
    *,
    metrics: Sequence[str] | None = None,
    vectors: str | Path | None = None,
) -> ResponseScores:
    """Score responses against their references, beside a baseline that always gives one reply.

    The texts are scored as they are. Scores are times 100, with 95% intervals by dialogue.

    Args:
        files: JSON Lines files whose rows have `reference` and `response`. An optional
            `dialogue_id` groups rows for the intervals, and `system` tells several systems apart.
        metrics: Any of `bleu4`, `meteor`, `distinct3`, `c_w`, `c_s` and `greedy`. By default, all
            that can be computed on this machine.
        vectors: A text file of word vectors for `c_w` and `greedy`. By default GloVe 6B is
            downloaded.

    Example:
        >>> import json, pathlib, infer
        >>> row = {"reference": "That sounds hard.", "response": "Tell me more about it."}
        >>> _ = pathlib.Path("rows.jsonl").write_text(json.dumps(row))
        >>> result = infer.score_responses(["rows.jsonl"], metrics=["distinct3"])
        >>> result.systems[0].scores["distinct3"].value
        100.0
    """
    read = read_responses(files, "reference")
    scores = ResponseScorer(metrics, vectors).score(with_constant(read.systems))
    return replace(scores, skipped=read.skipped)


def with_constant(systems: Mapping[str, Sequence[ResponseRow]]) -> dict[str, Sequence[ResponseRow]]:
    """Return the systems plus a baseline that gives one fixed reply to the first system's turns."""
    constant = [replace(row, response=CONSTANT_REPLY) for row in next(iter(systems.values()))]
    return {**systems, CONSTANT: systems.get(CONSTANT, constant)}


def _references_by_turn(rows: Sequence[ResponseRow]) -> dict[tuple[str, str], str]:
    return {row.key: row.reference for row in rows}


def _parse_metric_names(metrics: Sequence[str]) -> list[str]:
    """Return the standard names of the metrics that the user typed, or raise InputError."""

    def bare(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    known, asked = {bare(name): name for name in TITLES}, list(filter(bare, metrics))
    unknown = [name for name in asked if bare(name) not in known]
    if unknown or not asked:
        wrong = unknown[0] if unknown else ""
        raise InputError(f"There is no metric {wrong!r}. Choose from {', '.join(TITLES)}.")
    return [name for key, name in known.items() if key in map(bare, asked)]
