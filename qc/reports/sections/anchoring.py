"""Anchoring: how much seeing a pre-tag pulls annotators' answers towards it.

It compares people who saw the pre-tags with people who labelled blind.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from annotate.output.tables import Cell, Table
from qc.reports.phrases import points
from qc.stats.closeness import TurnValues, closed_fields, closeness, overall_closeness
from qc.stats.intervals import from_logs
from qc.study.answers import Study, TurnAnswer
from qc.study.work_kinds import BLIND, PREFILLED
from schemas.estimates import ANY, SHARE, Estimate, Interval, Observation, contrast, mean

_SMALL_EFFECT = 0.1
"""The gain in closeness to the pre-tag below which anchoring is too small to matter."""


@dataclass(frozen=True)
class Effect:
    """How much closer to the pre-tag annotators answer when they see it than when they
    are blind.
    """

    prefilled: Estimate
    """The mean closeness to the pre-tag, from 0 to 1, of the answers of people who saw it."""
    blind: Estimate
    """The mean closeness to the pre-tag, from 0 to 1, of the answers of people who did
    not see it.
    """
    difference: Estimate
    """How much higher the closeness to the pre-tag is in pre-filled than in blind work."""
    sway: Estimate
    """The share of blind annotators' departures from the pre-tag that seeing it removes."""


@dataclass(frozen=True)
class Anchoring:
    """The effect of seeing pre-tags on annotators' answers and speed, in one scheme."""

    prefilled_turns: int
    blind_turns: int
    randomised: bool
    """Whether blind and pre-filled answers come from the same rounds, split by a random draw."""
    found: bool
    """Whether pre-tags clearly sway people: the overall difference's interval lies above zero."""
    overall: Effect
    fields: dict[str, Effect]
    seconds_prefilled: Estimate
    seconds_blind: Estimate
    time_ratio: Estimate
    """The time for a pre-filled turn divided by the time for a blind one.

    Times are geometric means, which a tab left open moves little.
    """


def anchoring(study: Study) -> Anchoring | None:
    """Measure how much seeing a pre-tag changes annotators' answers and their speed.

    Return None unless pre-tagged turns have both blind and pre-filled answers. Sentence fields are
    left out, since nobody writes a model's sentence again by chance.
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


def _group_mean(seen: Sequence[Observation], treated: bool, bounds: Interval = SHARE) -> Estimate:
    """Return the mean of the pre-filled observations if `treated`, or else of the blind ones."""
    own = [o for o in seen if o.treated == treated]
    return mean([o.dialogue for o in own], [o.value for o in own], bounds)


def anchoring_conclusions(
    name: str, found: Anchoring | None, rest: Anchoring | None, prefilled: bool
) -> Iterator[str]:
    """Yield the report's sentence on whether the named scheme's pre-tags sway annotators.

    `rest` is the same measurement without rubber-stampers. `prefilled` says whether anyone
    corrected pre-tags.
    """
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
        lead = f"There is no sign that the {name} pre-tags sway annotators"
        if not small:
            lead += ", but there are too few answers to be sure"
    text = f"{lead}. Seeing the pre-tags changes how closely answers match them by {points(effect)}"
    if rest and rest.overall.difference.value is not None:
        text += f", and by {points(rest.overall.difference)} without rubber-stampers"
    yield text + ("." if found.randomised else ". The blind work was not drawn at random.")


def anchoring_methods(found: Anchoring | None) -> Iterator[str]:
    """Yield the methods paragraph's sentence on anchoring, if the effect has an interval."""
    if found and found.overall.difference.ci95:
        drawn = "drawn at random to be blind" if found.randomised else "of separate blind rounds"
        yield (
            f"Compared with dialogues {drawn}, seeing the pre-tags changed how closely answers "
            f"matched them by {points(found.overall.difference)}."
        )


def anchoring_table(name: str, found: Anchoring, rest: Anchoring | None) -> Table:
    """Return the table of anchoring by field. `rest` adds a row without rubber-stampers."""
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
