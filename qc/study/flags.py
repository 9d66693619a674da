"""Singling out annotators.

A flag needs a gap that is both beyond chance and large enough to matter, because someone's work
is at stake. Each flag carries its evidence, for the lead to judge.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from scipy.special import bdtr

from qc.stats.estimates import Estimate, Observation, contrast
from qc.study.annotators import Annotator
from qc.study.checks import Check
from qc.study.judgements import BLIND, Study

_CAREFUL_CATCH_RATE = 0.7
_UNLIKELY = 0.01
_RARE_EDITS = 0.1
_RUSHED_SHARE = 0.25
_NOISE_MARGIN = 0.02
_CHECK_MARGIN = 0.05
_DRIFT_MARGIN = 0.05


def flag_annotators(
    study: Study, checks: Sequence[Check], annotators: Sequence[Annotator]
) -> list[Annotator]:
    stampers = {a.name: "; ".join(_stamping(a, annotators)) for a in annotators}
    stampers = {name: evidence for name, evidence in stampers.items() if evidence}
    noisy = _noisy(study, checks, set(stampers))
    flagged = []
    for annotator in annotators:
        flags = {
            "rubber_stamping": stampers.get(annotator.name),
            "noisy": noisy.get(annotator.name),
            "rushing": _rushing(annotator),
            "drifting": "; ".join(_drifting(annotator, annotators)),
        }
        flagged.append(replace(annotator, flags={k: text for k, text in flags.items() if text}))
    return flagged


def _stamping(own: Annotator, everyone: Sequence[Annotator]) -> Iterator[str]:
    if own.planted and bdtr(own.caught, own.planted, _CAREFUL_CATCH_RATE) < _UNLIKELY:
        yield f"caught {own.caught} of {own.planted} planted errors"
    # Whoever catches the planted errors reads, and may simply have had good pre-tags.
    reads = own.planted >= 3 and own.caught >= _CAREFUL_CATCH_RATE * own.planted
    peers = [a.edit_rate.value for a in everyone if a is not own and a.edit_rate.value is not None]
    rate = own.edit_rate
    rare = rate.value is not None and rate.value < _RARE_EDITS
    if not peers or not rare or reads:
        return
    usual = median(peers)
    if rate.surely_below(usual * 2 / 3) or (_rushing(own) and usual >= 2 * _RARE_EDITS):
        yield f"edited {rate.value:.0%} of the pre-tags, and the others {usual:.0%}"


def _rushing(own: Annotator) -> str | None:
    if not own.too_fast.surely_above(_RUSHED_SHARE):
        return None
    return f"gave {own.too_fast.value:.0%} of the answers faster than the turn can be read"


def _drifting(own: Annotator, everyone: Sequence[Annotator]) -> Iterator[str]:
    changes = {"edit rate": own.drift.edit_rate}
    # One person's decline also lowers their partners' closeness, but by less.
    falls = [a.drift.closeness for a in everyone if a.drift.closeness.surely_below(-_DRIFT_MARGIN)]
    if (own.drift.closeness.value or 0) <= 0.75 * min((f.value or 0 for f in falls), default=0):
        changes["closeness to others"] = own.drift.closeness
    for title, change in changes.items():
        if change.surely_below(-_DRIFT_MARGIN):
            yield f"{title} fell by {_points(change)} in the second half of their work"


def _noisy(study: Study, checks: Sequence[Check], stampers: set[str]) -> dict[str, str]:
    """The worst first, and then the rest without them, so that their partners are not blamed."""
    found: dict[str, str] = {}
    names = {j.annotator for j in study.judgements} - stampers
    while len(names) > 1:
        gaps = {name: _gap(study, name, names, stampers) for name in sorted(names)}
        low = {n: gap for n, gap in gaps.items() if gap.surely_below(-_NOISE_MARGIN)}
        evidence = "{} less close to the others than they are to each other"
        if not low:
            known = [check for check in checks if check.annotator in names]
            gaps = {
                n: contrast([Observation(c.dialogue, c.score, c.annotator == n) for c in known])
                for n in sorted(names)
            }
            low = {n: gap for n, gap in gaps.items() if gap.surely_below(-_CHECK_MARGIN)}
            evidence = "scores {} below the others on hidden checks"
        if not low:
            break
        worst = min(low, key=lambda name: low[name].value or 0)
        found[worst] = evidence.format(_points(low[worst]))
        names.remove(worst)
    return found


def _gap(study: Study, name: str, names: set[str], stampers: set[str]) -> Estimate:
    """Closeness in the pairs that include `name`, less that in the pairs that do not.

    Two annotators alone cannot show which of them is off. A rubber-stamper's pre-filled work,
    which is the model's, then serves as the third opinion.
    """
    seen = []
    for meeting in study.meetings:
        others, work = set(meeting.names) - names, meeting.first.work
        third = len(names) < 3 and len(others) == 1 and others <= stampers and work != BLIND
        if not others or third:
            treated = name in meeting.names
            seen.append(Observation(meeting.first.dialogue, meeting.closeness, treated, work))
    return contrast(seen)


def _points(change: Estimate) -> str:
    return f"{abs(change.value or 0) * 100:.0f} points"
