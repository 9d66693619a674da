"""Deciding whether a field's labels can be trusted, and saying why.

The measure is Krippendorff's alpha, which is 0 for people who answer independently however skewed
their answers are. AC1 and percent agreement are not, so they never decide.
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import assert_never

from annotate.output.phrases import counted
from annotate.output.tables import number, with_interval
from qc.reports.phrases import NAMED, Linked, headline, listed
from qc.reports.sections.field_figures import PREFILLED, WORK_TITLES, CriterionScore, FieldFigures
from qc.stats.agreement import Agreement

RELIABLE, UNRELIABLE, UNSETTLED = "reliable", "unreliable", "unsettled"
BAR = 0.667
"""The alpha that a reliable field must exceed: Krippendorff's least for tentative conclusions."""
LEAST_ITEMS = 20
"""The fewest items with two ratings on which a field can be judged reliable or unreliable."""
_NEAR_CHANCE = 0.1
"""The alpha below which low agreement is described as being at the level of chance."""
_PARTING = 0.2
"""The gap between AC1 and alpha from which the report explains why they differ."""


class Reason(Enum):
    """Why a field is judged reliable, unreliable or unsettled."""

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
        """What follows from this reason: `reliable`, `unreliable` or `unsettled`."""
        low = Reason.CHANCE, Reason.TOO_LOW, Reason.LOW_IN_OTHER_WORK, Reason.RATED_LOW
        return RELIABLE if self is Reason.AGREED else UNRELIABLE if self in low else UNSETTLED


def judge(field_figures: FieldFigures) -> Reason:
    """Decide whether a field is reliable from all of its figures, and return the reason.

    Any clearly low figure makes it unreliable. It is reliable only if nothing leaves a doubt.
    """
    found = field_figures.agreement
    own = Reason.NO_OVERLAP if found is None else by_agreement(found)
    if field_figures.sentences:
        own = Reason.SENTENCES
    if own.judged == UNRELIABLE:
        return own
    if any(map(is_low, field_figures.other_work)):
        return Reason.LOW_IN_OTHER_WORK
    if any(rated.score.surely_below(rated.middle) for rated in field_figures.rated):
        return Reason.RATED_LOW
    if any(map(is_doubtful, field_figures.rated)):
        return Reason.RATED_DOUBTFUL
    if found is None or own is not Reason.AGREED:
        return own
    if found.work == PREFILLED:
        return Reason.ONLY_PREFILLED
    if any(map(is_low, field_figures.rounds.values())) or any(
        map(falls_short, field_figures.other_work)
    ):
        return Reason.UNEVEN
    if "same_words" in found.wording and not found.wording["same_words"].surely_above(BAR):
        return Reason.OTHER_WORDS
    return Reason.AGREED


def by_agreement(found: Agreement) -> Reason:
    """Decide whether a field is reliable from one agreement figure alone, and return the reason.

    It is settled only if alpha's whole interval lies on one side of `BAR`.
    """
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
    """Tell whether a table's numeric labels, measured as unordered, would be reliable
    as a scale.
    """
    nominal = found.headline == "krippendorff_alpha_nominal" and found.work is None
    return nominal and found.krippendorff_alpha_ordinal.surely_above(BAR)


def is_low(found: Agreement) -> bool:
    """Tell whether an agreement figure is clearly below the bar for reliable labels."""
    return by_agreement(found).judged == UNRELIABLE


def falls_short(found: Agreement) -> bool:
    """Tell whether alpha is below the bar on enough items, even if its interval reaches the bar."""
    value = found.coefficient().value
    return found.shared_items >= LEAST_ITEMS and value is not None and value < BAR


def has_improved(field_figures: FieldFigures) -> bool:
    """Tell whether a field is reliable in its newest round, after an earlier one that
    fell short.
    """
    met = [each for each in field_figures.rounds.values() if each.shared_items]
    return any(map(falls_short, met[:-1])) and by_agreement(met[-1]) is Reason.AGREED


def is_doubtful(rated: CriterionScore) -> bool:
    """Tell whether a criterion's mean rating is below the middle of its scale."""
    return rated.score.value is not None and rated.score.value < rated.middle


def explain_reason(reason: Reason, field_figures: FieldFigures) -> str:
    """Return the words after a field's name in the conclusions: its figure, and why it is so
    judged.
    """
    found = field_figures.agreement
    if found is None or reason in (Reason.RATED_LOW, Reason.RATED_DOUBTFUL):
        worst = min(field_figures.rated, key=lambda r: ((r.score.value or 0) - 1) / (r.levels - 1))
        return (
            f". Raters give it {with_interval(worst.score)} for {worst.title}, on a scale of 1 to "
            f"{worst.levels}"
        )
    figure = f" ({_figure(found, field_figures)})"
    match reason:
        case Reason.AGREED | Reason.SENTENCES:
            return figure
        case Reason.TOO_LOW:
            return f"{figure}. That is below the bar of {BAR}"
        case Reason.CHANCE:
            if found.coefficient().surely_above(0):
                return f"{figure}. That is hardly better than chance"
            return f"{figure}. That cannot be told from chance"
        case Reason.LOW_IN_OTHER_WORK:
            low = next(filter(is_low, field_figures.other_work))
            return f"{figure}. Its {_work(low)} is below the bar of {BAR}: {_on_turns(low)}"
        case Reason.NO_OVERLAP:
            alike = " from one kind of work" if field_figures.other_work else ""
            return f". No {_unit(found)} has two labels{alike}, so agreement cannot be measured"
        case Reason.ONE_LABEL:
            label = max(found.shares, key=found.shares.__getitem__)
            same = (
                "is the same" if field_figures.scale or found.shares[label] < 1 else f"is “{label}”"
            )
            return f". Every shared answer {same}, so nothing shows that people tell labels apart"
        case Reason.FEW_ITEMS:
            within = " of one dialogue" if found.shared_dialogues == 1 else ""
            if found.shared_items >= LEAST_ITEMS and not within:
                return f"{figure}. The answers vary in one dialogue only"
            return f"{figure}. It rests on only {counted(found.shared_items, _unit(found))}{within}"
        case Reason.MAY_BE_ORDERED:
            ordinal = with_interval(found.krippendorff_alpha_ordinal)
            return f"{figure}. If the numbers are a scale, it is reliable: ordinal alpha {ordinal}"
        case Reason.NEAR_THE_BAR:
            return f"{figure}. The bar of {BAR} lies within the interval"
        case Reason.ONLY_PREFILLED:
            return f"{figure}. People can agree just by leaving the same pre-tag alone"
        case Reason.UNEVEN:
            low_parts = [(_work(a), a) for a in field_figures.other_work if falls_short(a)]
            low_parts += [(title, a) for title, a in field_figures.rounds.items() if is_low(a)]
            return f"{figure}. In {low_parts[0][0]} it is only {_on_turns(low_parts[0][1])}"
        case Reason.OTHER_WORDS:
            same_words = found.wording["same_words"].value
            share = "" if same_words is None else f" The words are equal in {same_words:.0%}."
            return f"{figure}.{share} That does not show that people mean the same ones"
        case _:
            assert_never(reason)


def _unit(found: Agreement) -> str:
    """Return the word for what was labelled: "turn" in a workspace, and "item" in a table."""
    return "turn" if found.work else "item"


def _work(found: Agreement) -> str:
    """Return the kind of work behind an agreement figure in words, such as "blind work"."""
    return f"{WORK_TITLES[str(found.work)]} work"


def _on_turns(found: Agreement) -> str:
    """Return the quoted coefficient and the number of shared turns behind it, as a phrase."""
    return f"{headline(found)} on {counted(found.shared_items, 'turn')}"


def _figure(found: Agreement, field_figures: FieldFigures) -> str:
    """Return a field's quoted coefficient as text, with kappa and AC1 where they apply."""
    text = headline(found) + (f", {WORK_TITLES[found.work]}" if found.work else "")
    if "same_words" in found.wording:
        return f"{text}, on {found.measured}"
    kappa, ac1 = found.fleiss_kappa.value, found.gwet_ac1.value
    if found.parts or field_figures.scale or kappa is None or ac1 is None:
        return text
    return f"{text}; kappa {number(kappa)}, AC1 {number(ac1)}"


def field_remarks(name: str, field_figures: FieldFigures) -> Iterator[str]:
    """Yield sentences on a field's confused labels, its rounds, and why its AC1 and
    alpha differ.
    """
    found = field_figures.agreement
    if found is None or (alpha := found.coefficient().value) is None or field_figures.sentences:
        return
    for pair in field_figures.confused:
        first, second = pair.labels
        yield Linked(
            f"On {name}, annotators mix up “{first}” and “{second}”: {pair.times:,} of "
            f"{pair.disagreements:,} disagreements"
            f"{' between those not flagged' if field_figures.without_flagged else ''}."
        ).to(field=name, label=first, other=second, work=found.work)
    if len(rounds := [(t, a) for t, a in field_figures.rounds.items() if a.coefficient().ci95]) > 1:
        each = (f"{title} {with_interval(own.coefficient())}" for title, own in rounds[-NAMED:])
        yield f"The figure for {name} pools several rounds: {listed(each)}."
    ac1_gap = 0 if found.parts else (found.gwet_ac1.value or 0) - alpha
    if ac1_gap >= _PARTING:
        label = max(found.shares, key=found.shares.__getitem__)
        unused = sum(not share for share in found.shares.values())
        idle = f", and nobody uses {counted(unused, 'label')}" if unused else ""
        yield (
            f"On {name}, AC1 is higher than alpha because {found.shares[label]:.0%} of the "
            f"answers are “{label}”{idle}."
        )
    elif ac1_gap <= -_PARTING and found.headline.endswith("ordinal"):
        yield (
            f"On {name}, {found.percent.value:.0%} of the pairs match exactly. Ordinal alpha "
            "gives credit for near misses, and kappa and AC1 do not."
        )
