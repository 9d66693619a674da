"""Finding the annotators who give one answer throughout, or agree far less than the others do.

Someone's work is at stake, so a gap must be large, beyond chance for so many people and fields,
and not explained by the items that they were given. docs/annotator-flags.md states the rules.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from qc.stats.measured_field import BAR, MeasuredField
from qc.stats.peers import Mask, Means, Panel
from qc.study.work_kinds import BLIND, PREFILLED
from schemas.estimates import Floats

_FALSE_ALARMS = 0.05
"""The accepted chance that any of a study's tests of one kind flags someone by luck."""
_LEAST_ITEMS = 10
_LEAST_GAP = 0.15
"""How far an annotator's agreement must lie below the others' for them to be singled out."""
_SURE_GAP = 0.05
"""The gap that the whole interval must clear, so that ordinary differences in skill pass."""
_WIDE_GAP = 0.4
"""The gap needed to single out more people than remain."""
NEAR_RANDOM = 0.2
"""The agreement beyond chance below which answers are called almost random."""
_WIDEST_MARGIN = 0.6
"""The margin of error beyond which a comparison is too rough to find even a guesser."""
_STEPS = 10
"""The search moves one in this many annotators at a time, and at least one."""

_LEAST_CONSTANT_ITEMS = 20
_CONSTANT = 0.05
"""The largest share of other answers that someone who gives one answer throughout may have."""
_VARIED, _VARIED_ALONE = 0.1, 0.25
"""The share of other answers that the others must give, if they confirm each other and if not."""
_VARIED_OUTNUMBERED = 0.5
"""The same share where they do not confirm each other, and more people give one answer."""
_TIMES_AS_VARIED = 5


@dataclass(frozen=True)
class Stray:
    """The field that best shows an annotator to be off, and how it does."""

    field: str
    measured: MeasuredField
    panel: Panel
    same_items: bool = True
    """Whether the others were measured on the annotator's own items, or else on other ones."""


@dataclass(frozen=True)
class Constant:
    """The figures that show an annotator to give one answer throughout, on one field."""

    stray: Stray
    own: float
    """The share of their answers that are their usual one, on the items that they share."""
    others: float
    """The share of the others' answers to those items that are that one."""


@dataclass(frozen=True)
class Strays:
    """The result of searching for annotators whose answers are unlike the others'."""

    constant: dict[str, Constant]
    noisy: dict[str, Stray]
    at_odds: list[str]
    """The annotators who agree little with each other, where nothing shows who is wrong."""
    left_out: frozenset[str]
    """Everyone who is not in the comparison group: those found here, and those given."""
    tested: set[str]
    """The annotators who share enough work with others for guessing to show."""


@dataclass(frozen=True)
class _Test:
    """One annotator's comparison with the group, on one field."""

    name: str
    stray: Stray
    gap: float
    strength: float
    """The gap beyond `_SURE_GAP`, in margins of error. Above 1 it is beyond chance."""
    low: bool
    """Whether the annotator's own agreement is low enough for a flag."""

    @property
    def stands_out(self) -> bool:
        return self.low and self.gap > _LEAST_GAP and self.strength > 1


def panels_of(fields: Sequence[tuple[str, MeasuredField]]) -> list[Stray]:
    """Prepare the fields on which annotators can be compared: those with an alpha and names."""
    return [
        Stray(name, own, Panel([part for part in own.parts if len(part.item)], own.level))
        for name, own in fields
        if own.level and own.ratings.named and any(part.shared.any() for part in own.parts)
    ]


def find_strays(
    fields: Sequence[tuple[str, MeasuredField]], left_out: Collection[str] = ()
) -> Strays:
    """Find the annotators who give one answer throughout, or agree far less than the others do.

    Args:
        fields: Each field's name and ratings. A name may recur, as for several rounds.
        left_out: The annotators who are already flagged, and so are nobody's comparison.
    """
    panels = panels_of(fields)
    tests = sum(len(each.panel.names) for each in panels)
    constant: dict[str, Constant] = {}
    for each in panels:
        constant = dict(_constant_answerers(each, left_out, tests)) | constant
    gone = {*left_out, *constant}
    noisy = _confirmed(panels, gone, _suspects(panels, gone, tests), tests)
    camps = {name for name, test in noisy.items() if _is_a_camp(test, noisy.keys(), gone)}
    if camps:
        noisy = _confirmed(panels, gone, noisy.keys() - camps, tests)
    gone |= noisy.keys()
    at_odds = {name for each in panels for name in _at_odds(each.panel, gone, tests)}
    at_odds |= camps
    found = {name: test.stray for name, test in sorted(noisy.items())}
    return Strays(constant, found, sorted(at_odds - gone), frozenset(gone), testable(panels, gone))


def testable(panels: Sequence[Stray], left_out: Collection[str]) -> set[str]:
    """Return the annotators who share enough work with others for guessing to show."""
    tests, found = sum(len(each.panel.names) for each in panels), set()
    for each in panels:
        for gap, _, _ in _comparisons(each, left_out):
            precise = np.isfinite(gap.value) & (_margin(gap, tests) < _WIDEST_MARGIN)
            found |= {each.panel.names[code] for code in np.flatnonzero(precise)}
    return found


def _margin(means: Means, tests: int) -> Floats:
    """Return each mean's one-sided margin of error as one of `tests` tests, or NaN.

    It is the 95% margin, widened by Bonferroni's factor as in `corrected_interval`.
    """
    degrees = np.where(means.items >= _LEAST_ITEMS, means.dialogues - 1, np.nan)
    widened = ndtri(_FALSE_ALARMS / tests) / ndtri(0.025)
    return np.asarray(means.se * stdtrit(degrees, 0.975) * widened)


def _constant_answerers(
    field: Stray, left_out: Collection[str], tests: int
) -> Iterator[tuple[str, Constant]]:
    """Yield those who almost always give one answer where the others clearly give several.

    They are compared only with people who vary, so that two of them cannot vouch for each other.
    """
    if field.measured.agreement.wording:  # Most turns change nothing in a ledger.
        return
    panel, present = field.panel, field.panel.members(left_out)
    other, _, shared = panel.departures(present)
    steady = present & (panel.means(other, np.ones_like(shared)).value <= _CONSTANT)
    varying = present & ~steady
    if not steady.any() or not varying.any():
        return
    agreement = _agreement_within(panel, varying)
    if np.isnan(agreement) and steady.sum() > 2 * varying.sum():
        return
    if agreement < NEAR_RANDOM:  # Those who vary may be guessing where one answer is right.
        return
    other, theirs, shared = panel.departures(varying)
    own, others, gap = (panel.means(each, shared) for each in (other, theirs, theirs - other))
    varied = _VARIED
    if np.isnan(agreement):
        varied = _VARIED_OUTNUMBERED if steady.sum() > varying.sum() else _VARIED_ALONE
    least = np.maximum(varied, _TIMES_AS_VARIED * own.value)
    sure = (gap.value > _margin(gap, tests)) & (gap.items >= _LEAST_CONSTANT_ITEMS)
    for code in np.flatnonzero(steady & sure & (others.value > least)):
        yield panel.names[code], Constant(field, 1 - own.value[code], 1 - others.value[code])


def _agreement_within(panel: Panel, group: Mask) -> float:
    """Return a group's agreement beyond chance, or NaN if its members share too little."""
    met = panel.meetings(group)
    used = group[panel.rater] & (met.peers > 0)
    if used.sum() < 2 * _LEAST_ITEMS * len(panel.parts):
        return np.nan
    return float(1 - met.apart[used].mean() / panel.chance(group))


def _comparisons(field: Stray, left_out: Collection[str]) -> Iterator[tuple[Means, Mask, bool]]:
    """Yield the gaps on the same items, and then those in work that only two people share.

    With each come whether a person's own agreement is low, and whether the items are the same.
    Two-person work compares different items, which is fair only where tomkit dealt them out.
    Elsewhere it shows no more than that someone answers at random with several partners.
    """
    panel, group = field.panel, field.panel.members(left_out)
    met, chance = panel.meetings(group), panel.chance(group)
    same = panel.on_same_items(met, chance)
    yield same.gap, same.own < BAR, True
    paired, partners = panel.through_partners(met, chance, group)
    dealt = field.measured.agreement.work in (BLIND, PREFILLED)
    unknown = _is_cleared(same.gap) | (partners < (1 if dealt else 2))
    gap = paired.gap
    gap = Means(np.where(unknown, np.nan, gap.value), gap.se, gap.items, gap.dialogues)
    yield gap, paired.own < (BAR if dealt else NEAR_RANDOM), False


def _is_cleared(same_items: Means) -> Mask:
    """Tell for each annotator whether they did about as well as the others on the same items."""
    return (same_items.items >= _LEAST_ITEMS) & (same_items.value < _SURE_GAP)


def _strongest_tests(
    fields: Sequence[Stray], left_out: Collection[str], tests: int
) -> dict[str, _Test]:
    """Compare everyone with the group, and return the strongest sign against each who has one."""
    found = []
    for field in fields:
        for gap, low, same_items in _comparisons(field, left_out):
            strength = (gap.value - _SURE_GAP) / _margin(gap, tests)
            stray = Stray(field.field, field.measured, field.panel, same_items)
            found += [
                _Test(field.panel.names[n], stray, gap.value[n], strength[n], bool(low[n]))
                for n in np.flatnonzero(strength > 0)
            ]
    found.sort(key=lambda test: (test.stands_out, test.strength))
    return {test.name: test for test in found}


def _step(fields: Sequence[Stray]) -> int:
    """Return how many annotators the search moves at a time."""
    return max(len({name for field in fields for name in field.panel.names}) // _STEPS, 1)


def _suspects(fields: Sequence[Stray], gone: set[str], tests: int) -> set[str]:
    """Set aside whoever lags most, again and again, until the rest agree about equally.

    Several poor annotators lower the group's agreement, and would otherwise hide each other.
    """
    suspects: set[str] = set()
    while True:
        aside = gone | suspects
        found = _strongest_tests(fields, aside, tests)
        lagging = [name for name, test in found.items() if name not in aside and test.low]
        if not lagging:
            return suspects
        lagging.sort(key=lambda name: -found[name].strength)
        suspects.update(lagging[: _step(fields)])


def _confirmed(
    fields: Sequence[Stray], gone: set[str], suspects: set[str], tests: int
) -> dict[str, _Test]:
    """Return the suspects who stand out against everyone who is not one of them.

    The others go back into the group, the least suspect first, and the rest are tested again.
    """
    while suspects:
        found = _strongest_tests(fields, gone | suspects, tests)
        weak = {
            name: found[name].strength if name in found else 0
            for name in sorted(suspects)
            if name not in found or not found[name].stands_out
        }
        if not weak:
            return {name: found[name] for name in suspects}
        suspects = suspects - set(sorted(weak, key=weak.__getitem__)[: _step(fields)])
    return {}


def _is_a_camp(test: _Test, noisy: Collection[str], gone: Collection[str]) -> bool:
    """Tell whether those who stand out are as many as the rest, and may be the ones who are right.

    They may be if they agree with each other, or if they outnumber the rest and lag only a little.
    """
    panel = test.stray.panel
    group, apart = panel.members({*gone, *noisy}), ~panel.members(noisy)
    if apart.sum() < group.sum():
        return False
    united = _agreement_within(panel, apart) > _agreement_within(panel, group) - _LEAST_GAP
    return bool(united or (apart.sum() > group.sum() and test.gap < _WIDE_GAP))


def _at_odds(panel: Panel, left_out: Collection[str], tests: int) -> Iterator[str]:
    """Yield the unflagged people whose two-person work agrees far less than the rest of it."""
    group = panel.members(left_out)
    met, chance = panel.meetings(group), panel.chance(group)
    own = panel.means(met.apart / chance, (met.peers == 1) & group[panel.rater])
    sums = np.nan_to_num(own.value * own.items)
    rest = own.items.sum() - 2 * own.items
    level = (sums.sum() - 2 * sums) / np.where(rest >= 2 * _LEAST_ITEMS, rest, np.nan)
    far = (own.value - level - _margin(own, tests) > _LEAST_GAP) & (1 - own.value < BAR)
    far &= ~_is_cleared(panel.on_same_items(met, chance).gap)
    yield from (panel.names[code] for code in np.flatnonzero(far))
