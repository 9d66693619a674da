"""How far pre-tags sway people: those who saw them against those who were drawn to be blind."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from qc.reports.sections.closeness import View, closed_fields, closeness, overall_closeness
from qc.reports.sections.field_evidence import BLIND, PREFILLED
from qc.reports.sections.judgements import Judgement, Study
from schemas.estimates import ANY, SHARE, Estimate, Interval, Observation, contrast, mean


@dataclass(frozen=True)
class Effect:
    """Closeness to the pre-tag, from 0 to 1, among those who saw it and those who did not."""

    prefilled: Estimate
    blind: Estimate
    difference: Estimate
    sway: Estimate
    """The share of blind annotators' departures from the pre-tag that seeing it removes."""


@dataclass(frozen=True)
class Anchoring:
    prefilled_turns: int
    blind_turns: int
    randomised: bool
    """Whether the two arms come from the same rounds, in which a draw chose the blind ones."""
    found: bool
    """Whether the interval of the overall difference lies above zero."""
    overall: Effect
    fields: dict[str, Effect]
    seconds_prefilled: Estimate
    seconds_blind: Estimate
    time_ratio: Estimate
    """Pre-filled over blind. Times are geometric means, which a forgotten tab moves little."""


def anchoring(study: Study) -> Anchoring | None:
    """None without both blind and pre-filled labels of pre-tagged turns.

    Sentences are left out, since nobody writes a model's sentence again by chance.
    """
    used = [j for j in study.judgements if j.draft and j.work in (BLIND, PREFILLED)]
    rounds = [{j.label.round for j in used if j.work == work} for work in (BLIND, PREFILLED)]
    if not all(rounds):
        return None
    both = rounds[0] & rounds[1]
    used = [j for j in used if j.label.round in both] if both else used

    def observe(value_of: Callable[[Judgement], float | None]) -> list[Observation]:
        return [
            Observation(j.dialogue, value, j.work == PREFILLED, str(j.label.round) if both else "")
            for j in used
            if (value := value_of(j)) is not None
        ]

    def effect(compare: Callable[[View, View], float | None]) -> Effect:
        seen = observe(lambda j: compare(j.view, j.draft) if j.draft else None)
        sway = contrast(seen, lambda saw, blind: (saw - blind) / (1 - blind))
        return Effect(
            _arm(seen, True),
            _arm(seen, False),
            contrast(seen).within(-1, 1),
            sway.within(-math.inf, 1),
        )

    overall = effect(partial(overall_closeness, study.scheme))
    times = observe(lambda j: math.log(j.seconds) if j.seconds else None)
    return Anchoring(
        prefilled_turns=sum(j.work == PREFILLED for j in used),
        blind_turns=sum(j.work == BLIND for j in used),
        randomised=bool(both),
        found=overall.difference.surely_above(0),
        overall=overall,
        fields={f.name: effect(partial(closeness, f)) for f in closed_fields(study.scheme)},
        seconds_prefilled=from_logs(_arm(times, True, ANY)),
        seconds_blind=from_logs(_arm(times, False, ANY)),
        time_ratio=from_logs(contrast(times)),
    )


def from_logs(logs: Estimate) -> Estimate:
    if logs.value is None or logs.se is None or logs.ci95 is None:
        return Estimate(None if logs.value is None else math.exp(logs.value), why=logs.why)
    value, (low, high) = math.exp(logs.value), np.exp(np.clip(logs.ci95, -50, 50)).tolist()
    return Estimate(value, value * logs.se, (low, high))


def _arm(seen: Sequence[Observation], treated: bool, bounds: Interval = SHARE) -> Estimate:
    own = [o for o in seen if o.treated == treated]
    return mean([o.dialogue for o in own], [o.value for o in own], bounds)
