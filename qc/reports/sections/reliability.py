"""Whether a field's labels can be trusted.

The measure is Krippendorff's alpha, which is 0 for people who answer independently however skewed
their answers are. AC1 and percent agreement are not, so they never decide.
"""

from enum import Enum, auto

from qc.reports.sections.field_evidence import PREFILLED, Evidence, Rated
from qc.stats.agreement import Agreement

RELIABLE, UNRELIABLE, UNSETTLED = "reliable", "unreliable", "unsettled"
BAR = 0.667
"""Krippendorff's least for tentative conclusions."""
LEAST_ITEMS = 20
"""Below this an interval is too narrow to go by."""
_NEAR_CHANCE = 0.1


class Reason(Enum):
    AGREED = auto()

    CHANCE = auto()
    TOO_LOW = auto()
    LOW_IN_OTHER_WORK = auto()
    RATED_LOW = auto()

    SENTENCES = auto()
    NO_OVERLAP = auto()
    ONE_LABEL = auto()
    FEW_ITEMS = auto()
    MAY_BE_ORDERED = auto()
    NEAR_THE_BAR = auto()
    ONLY_PREFILLED = auto()
    UNEVEN = auto()
    OTHER_WORDS = auto()
    RATED_DOUBTFUL = auto()

    @property
    def judged(self) -> str:
        low = Reason.CHANCE, Reason.TOO_LOW, Reason.LOW_IN_OTHER_WORK, Reason.RATED_LOW
        return RELIABLE if self is Reason.AGREED else UNRELIABLE if self in low else UNSETTLED


def judge(evidence: Evidence) -> Reason:
    """Any clear evidence against a field decides. It is reliable only if nothing leaves a doubt."""
    found = evidence.agreement
    own = Reason.NO_OVERLAP if found is None else by_agreement(found)
    if evidence.sentences:
        own = Reason.SENTENCES
    if own.judged == UNRELIABLE:
        return own
    if any(map(is_low, evidence.other_work)):
        return Reason.LOW_IN_OTHER_WORK
    if any(rated.score.surely_below(rated.middle) for rated in evidence.rated):
        return Reason.RATED_LOW
    if any(map(is_doubtful, evidence.rated)):
        return Reason.RATED_DOUBTFUL
    if found is None or own is not Reason.AGREED:
        return own
    if found.work == PREFILLED:
        return Reason.ONLY_PREFILLED
    if any(map(is_low, evidence.rounds.values())) or any(map(falls_short, evidence.other_work)):
        return Reason.UNEVEN
    if "same_words" in found.wording and not found.wording["same_words"].surely_above(BAR):
        return Reason.OTHER_WORDS
    return Reason.AGREED


def by_agreement(found: Agreement) -> Reason:
    """What one figure says by itself: its whole interval must lie on one side of the bar."""
    alpha = found.coefficient()
    if not found.shared_items:
        return Reason.NO_OVERLAP
    if alpha.value is None:
        return Reason.ONE_LABEL
    if found.shared_items < LEAST_ITEMS or alpha.ci95 is None:
        return Reason.FEW_ITEMS
    if alpha.surely_above(BAR):
        return Reason.AGREED
    if may_be_ordered(found):
        return Reason.MAY_BE_ORDERED
    if not alpha.surely_below(BAR):
        return Reason.NEAR_THE_BAR
    return Reason.CHANCE if alpha.value < _NEAR_CHANCE else Reason.TOO_LOW


def may_be_ordered(found: Agreement) -> bool:
    """Numbers that nobody declared to be a scale, and that would be reliable as one."""
    nominal = found.headline == "krippendorff_alpha_nominal" and found.work is None
    return nominal and found.krippendorff_alpha_ordinal.surely_above(BAR)


def is_low(found: Agreement) -> bool:
    return by_agreement(found).judged == UNRELIABLE


def falls_short(found: Agreement) -> bool:
    """Below the bar on enough items, though perhaps by chance."""
    value = found.coefficient().value
    return found.shared_items >= LEAST_ITEMS and value is not None and value < BAR


def has_improved(evidence: Evidence) -> bool:
    """Whether the newest round is reliable by itself, after one that fell short."""
    met = [each for each in evidence.rounds.values() if each.shared_items]
    return any(map(falls_short, met[:-1])) and by_agreement(met[-1]) is Reason.AGREED


def is_doubtful(rated: Rated) -> bool:
    return rated.score.value is not None and rated.score.value < rated.middle
