"""How far pre-tags sway people: those who saw them against those who were drawn to be blind."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from annotate.output.tables import Cell, Table
from qc.reports.phrases import points
from qc.reports.sections.closeness import TurnValues, closed_fields, closeness, overall_closeness
from qc.reports.sections.field_figures import BLIND, PREFILLED
from qc.reports.sections.judgements import Study, TurnAnswer
from schemas.estimates import ANY, SHARE, Estimate, Interval, Observation, contrast, mean

_SMALL_EFFECT = 0.1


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
    used = [
        answer for answer in study.answers if answer.draft and answer.work in (BLIND, PREFILLED)
    ]
    rounds = [
        {answer.label.round for answer in used if answer.work == work}
        for work in (BLIND, PREFILLED)
    ]
    if not all(rounds):
        return None
    both = rounds[0] & rounds[1]
    used = [answer for answer in used if answer.label.round in both] if both else used

    def observe(value_of: Callable[[TurnAnswer], float | None]) -> list[Observation]:
        return [
            Observation(
                answer.dialogue,
                value,
                answer.work == PREFILLED,
                str(answer.label.round) if both else "",
            )
            for answer in used
            if (value := value_of(answer)) is not None
        ]

    def effect(compare: Callable[[TurnValues, TurnValues], float | None]) -> Effect:
        seen = observe(lambda answer: compare(answer.view, answer.draft) if answer.draft else None)
        sway = contrast(seen, lambda saw, blind: (saw - blind) / (1 - blind))
        return Effect(
            _group_mean(seen, True),
            _group_mean(seen, False),
            contrast(seen).within(-1, 1),
            sway.within(-math.inf, 1),
        )

    overall = effect(partial(overall_closeness, study.scheme))
    times = observe(lambda answer: math.log(answer.seconds) if answer.seconds else None)
    return Anchoring(
        prefilled_turns=sum(answer.work == PREFILLED for answer in used),
        blind_turns=sum(answer.work == BLIND for answer in used),
        randomised=bool(both),
        found=overall.difference.surely_above(0),
        overall=overall,
        fields={f.name: effect(partial(closeness, f)) for f in closed_fields(study.scheme)},
        seconds_prefilled=from_logs(_group_mean(times, True, ANY)),
        seconds_blind=from_logs(_group_mean(times, False, ANY)),
        time_ratio=from_logs(contrast(times)),
    )


def from_logs(logs: Estimate) -> Estimate:
    if logs.value is None or logs.se is None or logs.ci95 is None:
        return Estimate(None if logs.value is None else math.exp(logs.value), why=logs.why)
    value, (low, high) = math.exp(logs.value), np.exp(np.clip(logs.ci95, -50, 50)).tolist()
    return Estimate(value, value * logs.se, (low, high))


def _group_mean(seen: Sequence[Observation], treated: bool, bounds: Interval = SHARE) -> Estimate:
    own = [o for o in seen if o.treated == treated]
    return mean([o.dialogue for o in own], [o.value for o in own], bounds)


def anchoring_conclusions(
    name: str, found: Anchoring | None, rest: Anchoring | None, prefilled: bool
) -> Iterator[str]:
    if found is None:
        if prefilled:
            yield f"How far the {name} pre-tags sway people is unknown: nobody labelled blind."
        return
    effect = found.overall.difference
    if effect.ci95 is None:
        yield f"Too few {name} dialogues are blind to tell how far the pre-tags sway people."
        return
    lead = f"The {name} pre-tags sway annotators"
    if not found.found:
        small = effect.surely_below(_SMALL_EFFECT)
        lead = f"No anchoring shows in {name}" + (
            "" if small else ", but the data cannot rule it out"
        )
    text = f"{lead}: seeing a pre-tag changes agreement with it by {points(effect)}"
    if rest and rest.overall.difference.value is not None:
        text += f", and by {points(rest.overall.difference)} without rubber-stampers"
    yield text + ("." if found.randomised else "; the two groups were not drawn at random.")


def anchoring_methods(found: Anchoring | None) -> Iterator[str]:
    if found and found.overall.difference.ci95:
        drawn = "drawn at random to be blind" if found.randomised else "of separate blind rounds"
        yield (
            f"Against dialogues {drawn}, seeing a pre-tag changed agreement with it by "
            f"{points(found.overall.difference)}."
        )


def anchoring_table(name: str, found: Anchoring, rest: Anchoring | None) -> Table:
    effects = (
        {**found.fields, "overall": found.overall} if len(found.fields) > 1 else {**found.fields}
    )
    if rest:
        effects["no stampers"] = rest.overall
    rows: list[Sequence[Cell]] = [
        (title, e.prefilled.value, e.blind.value, e.difference, e.difference.ci95 and e.sway)
        for title, e in effects.items()
    ]
    notes = [
        f"Closeness to the pre-tag in {found.prefilled_turns:,} pre-filled and "
        f"{found.blind_turns:,} blind answers. Sway: the share of departures from a pre-tag "
        "that seeing it removes."
    ]
    seen, blind, ratio = (
        found.seconds_prefilled.value,
        found.seconds_blind.value,
        found.time_ratio,
    )
    if seen and blind and ratio.ci95:
        notes.append(
            f"A turn takes {seen:.0f} s pre-filled and {blind:.0f} s blind: {ratio.value:.2f} "
            f"times as long [{ratio.ci95[0]:.2f}, {ratio.ci95[1]:.2f}]."
        )
    columns = ("Field", "Pre-filled", "Blind", "Difference", "Sway")
    return Table(f"{name}-anchoring", f"Anchoring: {name}", columns, rows, notes, plotted=3)
