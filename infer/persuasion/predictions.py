"""A method's prediction for one persuasion turn, and the stopwatch that times its stages."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from infer.persuasion.labels import Shares, blend, likeliest
from infer.persuasion.retrieval import Found
from infer.persuasion.situations import Situation


@dataclass
class Prediction:
    """One turn's predicted desire, belief and next strategy, with what they were based on.

    If a model call fails, that step and the later ones stay None.
    """

    situation: Situation
    desire: int | None = None
    belief: str | None = None
    strategy: str | None = None
    key: str = ""
    """The text by which similar experiences are searched for: the turn's summary or its history."""
    parts: dict[str, dict[str, Shares]] = field(default_factory=lambda: defaultdict(dict))
    """The label probabilities that each source gave, by step and then by source.

    The steps are desire and strategy, and the sources include `model`, `experiences` and `fitted`.
    """
    found: dict[str, Found] = field(default_factory=dict)
    """The similar experiences that were retrieved for each step."""
    evidence: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    failure: dict[str, str] | None = None

    def decide(self, step: str, weights: Mapping[str, float]) -> None:
        """Set the desire or strategy to the likeliest label in a weighted blend of the sources."""
        if not self.failure:
            shares = blend({name: self.parts[step][name] for name in weights}, weights)
            self.evidence[step] |= {"weights": dict(weights), "probabilities": _rounded(shares)}
            setattr(self, step, likeliest(shares))

    def row(self) -> dict[str, Any]:
        """Return the prediction as an output row, with its probabilities and retrieved
        experiences.
        """
        evidence = {step: dict(known) for step, known in self.evidence.items()}
        for step, parts in self.parts.items():
            evidence.setdefault(step, {})["parts"] = {n: _rounded(p) for n, p in parts.items()}
        for step, found in self.found.items():
            evidence.setdefault(step, {})["experiences"] = [
                {"id": experience.id, "similarity": similarity}
                | experience.model_dump(
                    mode="json", include={"summary", "desire", "belief", "next_strategy"}
                )
                for experience, similarity in found
            ]
        return {
            "dialogue_id": self.situation.dialogue.id,
            "turn": self.situation.turn,
            "predicted": {"desire": self.desire, "belief": self.belief, "strategy": self.strategy},
            "evidence": evidence,
            "failure": self.failure,
        }


class Stopwatch:
    """A tally of the seconds that a method spends, by stage and by kind of work."""

    def __init__(self) -> None:
        self.stages: dict[str, Counter[str]] = defaultdict(Counter)
        self._booked_as: str | None = None

    def add(self, stage: str, kind: str, amount: Any) -> None:
        self.stages[self._booked_as or stage][kind] += amount

    @contextmanager
    def timing(self, stage: str, kind: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.add(stage, kind, time.perf_counter() - start)

    @contextmanager
    def booking_as(self, stage: str) -> Iterator[None]:
        """Count all time inside this block towards one stage, whichever stage it is
        reported for.
        """
        before, self._booked_as = self._booked_as, stage
        try:
            yield
        finally:
            self._booked_as = before


def _rounded(shares: Shares) -> dict[str, float]:
    return {str(label): round(share, 4) for label, share in shares.items()}
