"""Flagging annotators as rubber-stamping, constant, noisy, rushing or drifting.

A flag needs a gap that is both beyond chance and large enough to matter, because someone's work is
at stake. Each flag says why it was given, for the lead to judge.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

from scipy.special import bdtr

from qc.screening.annotators import Annotator
from qc.screening.checks import Check
from qc.screening.stray_evidence import describe_alphas, describe_constant, describe_pattern
from qc.screening.strays import Strays, find_strays
from qc.stats.intervals import corrected_interval
from qc.stats.measured_field import MeasuredField
from schemas.estimates import Estimate, Observation, contrast

_CAREFUL_CATCH_RATE = 0.7
"""The share of planted errors that a careful annotator is expected to correct."""
_UNLIKELY, _FALSE_ALARMS = 0.01, 0.05
"""How rarely luck may explain missed errors: for one annotator, and for any of them."""
_RARE_EDITS = 0.1
"""The share of pre-tags edited below which an annotator may be rubber-stamping."""
_RUSHED_SHARE = 0.25
"""The share of too fast answers above which an annotator is flagged as rushing."""
_CHECK_MARGIN = 0.05
_DRIFT_MARGIN = 0.05


STAMPING, CONSTANT, NOISY = "rubber_stamping", "constant", "noisy"
"""The flags for unchecked pre-tags, for one answer throughout, and for answers unlike others'."""


@dataclass(frozen=True)
class FlagKind:
    """One kind of flag that an annotator can get, such as noisy or rushing."""

    title: str
    poor: bool
    """Whether this kind of flag casts doubt on all of the annotator's answers."""
    shown: str
    """The filter of the HTML page that lists the turns behind this kind of flag."""


FLAGS = {
    STAMPING: FlagKind("rubber-stamping", True, "unchanged"),
    CONSTANT: FlagKind("constant", True, "differing"),
    NOISY: FlagKind("noisy", True, "differing"),
    "rushing": FlagKind("rushing", False, "fast"),
    "drifting": FlagKind("drifting", False, "late"),
}
"""The kinds of flag that an annotator can get, by their keys in `--json`."""


@dataclass(frozen=True)
class Flag:
    """One flag on one annotator, with a phrase that gives the figures behind it."""

    annotator: str
    scheme: str | None
    kind: str
    evidence: str

    @property
    def poor(self) -> bool:
        """Whether the flag casts doubt on all of the annotator's answers, as noisy does."""
        return FLAGS[self.kind].poor


def flag_annotators(
    annotators: Sequence[Annotator],
    checks: Sequence[Check],
    fields: Sequence[tuple[str, MeasuredField]],
) -> tuple[list[Annotator], list[str]]:
    """Decide each annotator's flags, and return the annotators with their flags set.

    Also return the names of people who agree little, where nothing shows which of them is wrong.
    """
    stampers = {a.name: "; ".join(_stamping(a, annotators)) for a in annotators}
    stampers = {name: evidence for name, evidence in stampers.items() if evidence}
    strays = find_strays(fields, stampers)
    unlike = {(flag.annotator, flag.kind): flag.evidence for flag in stray_flags(strays)}
    failing = _failing_checks(checks, strays.left_out)
    flagged = []
    for annotator in annotators:
        flags = {
            STAMPING: stampers.get(annotator.name),
            CONSTANT: unlike.get((annotator.name, CONSTANT)),
            NOISY: unlike.get((annotator.name, NOISY), failing.get(annotator.name)),
            "rushing": _rushing(annotator),
            "drifting": "; ".join(_drifting(annotator, annotators)),
        }
        given = {kind: text for kind, text in flags.items() if text}
        flagged.append(replace(annotator, flags=given, tested=annotator.name in strays.tested))
    return flagged, [name for name in strays.at_odds if name not in failing]


def stray_flags(strays: Strays) -> list[Flag]:
    """Return a flag, with its figures, for each constant or noisy annotator that was found."""
    flags = []
    for name, constant in strays.constant.items():
        alphas = describe_alphas(name, constant.stray, strays.left_out)
        flags.append(Flag(name, None, CONSTANT, f"{describe_constant(name, constant)}: {alphas}"))
    for name, stray in strays.noisy.items():
        pattern = describe_pattern(name, stray, strays.left_out)
        alphas = describe_alphas(name, stray, strays.left_out)
        flags.append(Flag(name, None, NOISY, f"{pattern}: {alphas}" if pattern else alphas))
    return flags


def _stamping(own: Annotator, everyone: Sequence[Annotator]) -> Iterator[str]:
    """Yield each sign that an annotator accepts pre-tags unread: missed errors, or very
    few edits.
    """
    unlikely = min(_UNLIKELY, _FALSE_ALARMS / len(everyone))
    if own.planted and bdtr(own.caught, own.planted, _CAREFUL_CATCH_RATE) < unlikely:
        yield f"caught {own.caught} of {own.planted} planted errors"
    # Whoever catches the planted errors reads, and may simply have had good pre-tags.
    reads = own.planted >= 3 and own.caught >= _CAREFUL_CATCH_RATE * own.planted
    rate, usual = own.edit_rate, own.others_edit_rate
    rare = rate.value is not None and rate.value < _RARE_EDITS
    if usual is None or not rare or reads:
        return
    far_fewer = corrected_interval(rate, len(everyone))[1] < usual * 2 / 3
    if far_fewer or (_rushing(own) and usual >= 2 * _RARE_EDITS):
        yield f"edited {rate.value:.0%} of the pre-tags, and the others in their rounds {usual:.0%}"


def _rushing(own: Annotator) -> str | None:
    """Return why an annotator is flagged as rushing, or None if few answers were too fast."""
    if not own.too_fast.surely_above(_RUSHED_SHARE):
        return None
    return f"gave {own.too_fast.value:.0%} of the answers faster than the turn can be read"


def _drifting(own: Annotator, everyone: Sequence[Annotator]) -> Iterator[str]:
    """Yield a phrase for each of edit rate and closeness that fell in an annotator's later work.

    The fall must clearly exceed the others' usual one, since later dialogues may simply differ.
    """
    others = [each.drift for each in everyone if each is not own]
    changes = {"edit rate": (own.drift.edit_rate, [each.edit_rate.value for each in others])}
    # One person's decline also lowers their partners' closeness, but by less.
    falls = [a.drift.closeness for a in everyone if a.drift.closeness.surely_below(-_DRIFT_MARGIN)]
    if (own.drift.closeness.value or 0) <= 0.75 * min((f.value or 0 for f in falls), default=0):
        theirs = [each.closeness.value for each in others]
        changes["closeness to others"] = own.drift.closeness, theirs
    for title, (change, theirs) in changes.items():
        usual = median([value for value in theirs if value is not None] or [0])
        if corrected_interval(change, len(everyone))[1] < min(usual, 0) - _DRIFT_MARGIN:
            yield f"{title} fell by {_points(change)} in the second half of their work"


def _failing_checks(checks: Sequence[Check], left_out: Collection[str]) -> dict[str, str]:
    """Return the annotators who score clearly below the others on the same checks, with reasons.

    The worst one is taken out, and then the rest are compared again.
    """
    found: dict[str, str] = {}
    while known := [c for c in checks if c.annotator not in left_out and c.annotator not in found]:
        gaps = {
            name: contrast(
                [Observation(c.dialogue, c.score, c.annotator == name, c.dialogue) for c in known]
            )
            for name in sorted({check.annotator for check in known})
        }
        low = [
            name
            for name, gap in gaps.items()
            if corrected_interval(gap, len(gaps))[1] < -_CHECK_MARGIN
        ]
        if not low:
            break
        worst = min(low, key=lambda name: gaps[name].value or 0)
        found[worst] = f"scores {_points(gaps[worst])} below the others on the same hidden checks"
    return found


def _points(change: Estimate) -> str:
    """Return the size of a change in a share as text, such as "12 points"."""
    return f"{abs(change.value or 0) * 100:.0f} points"
