"""What a method makes of one turn, and the time that its stages take."""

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
    """After a failure, that step and those after it stay None."""

    situation: Situation
    desire: int | None = None
    belief: str | None = None
    strategy: str | None = None
    key: str = ""
    """What experiences are retrieved by: the summary, or else the history."""
    parts: dict[str, dict[str, Shares]] = field(default_factory=lambda: defaultdict(dict))
    """For desire and strategy, the distributions of the `model`, `experiences` and `fitted`."""
    found: dict[str, Found] = field(default_factory=dict)
    evidence: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    failure: dict[str, str] | None = None

    def decide(self, step: str, weights: Mapping[str, float]) -> None:
        if not self.failure:
            shares = blend({name: self.parts[step][name] for name in weights}, weights)
            self.evidence[step] |= {"weights": dict(weights), "probabilities": _shown(shares)}
            setattr(self, step, likeliest(shares))

    def row(self) -> dict[str, Any]:
        evidence = {step: dict(known) for step, known in self.evidence.items()}
        for step, parts in self.parts.items():
            evidence.setdefault(step, {})["parts"] = {n: _shown(p) for n, p in parts.items()}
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
    """Wall-clock seconds by stage and kind of work, as in the paper's Table IX."""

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
        before, self._booked_as = self._booked_as, stage
        try:
            yield
        finally:
            self._booked_as = before


def _shown(shares: Shares) -> dict[str, float]:
    return {str(label): round(share, 4) for label, share in shares.items()}
