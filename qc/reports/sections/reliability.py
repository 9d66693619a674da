"""Deciding whether a field's labels can be trusted, and saying why.

The measure is Krippendorff's alpha, which is 0 for people who answer independently however skewed
their answers are. AC1 and percent agreement are not, so they never decide.
"""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import assert_never

from annotate.output.phrases import counted, listed
from annotate.output.tables import number, with_interval
from qc.reports.phrases import NAMED, Linked, headline
from qc.reports.sections.field_figures import CriterionScore, FieldFigures, may_be_ordered
from qc.reports.sections.mix_ups import linked_to_mix_up
from qc.reports.sections.weak_labels import WeakLabel
from qc.stats.agreement import Agreement
from qc.stats.measured_field import BAR
from qc.study.work_kinds import PREFILLED, WORK_TITLES

RELIABLE, UNRELIABLE, UNSETTLED = "reliable", "unreliable", "unsettled"
LEAST_ITEMS = 20
"""The fewest items with two ratings on which a field can be judged reliable or unreliable."""
_NEAR_CHANCE = 0.1
"""The alpha below which low agreement is described as being at the level of chance."""
_WEIGHTING_GAP = 0.05
"""The gap between nominal alpha and Fleiss' kappa that only their weights of items can explain.

With equally many ratings of `LEAST_ITEMS` items or more, the gap is smaller.
"""


class Reason(Enum):
    """Why a field is judged reliable, unreliable or unsettled."""

    AGREED = auto()

    CHANCE = auto()
    TOO_LOW = auto()
    LABEL_NEAR_CHANCE = auto()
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
        low = (
            Reason.CHANCE,
            Reason.TOO_LOW,
            Reason.LABEL_NEAR_CHANCE,
            Reason.LOW_IN_OTHER_WORK,
            Reason.RATED_LOW,
        )
        return RELIABLE if self is Reason.AGREED else UNRELIABLE if self in low else UNSETTLED


_SHORT_REASONS = {
    Reason.AGREED: "above the bar",
    Reason.CHANCE: "near chance",
    Reason.TOO_LOW: "below the bar",
    Reason.LABEL_NEAR_CHANCE: "a label near chance",
    Reason.LOW_IN_OTHER_WORK: "low in other work",
    Reason.RATED_LOW: "rated low",
    Reason.SENTENCES: "needs a rating round",
    Reason.NO_OVERLAP: "no shared work",
    Reason.ONE_LABEL: "one answer throughout",
    Reason.FEW_ITEMS: "too little shared work",
    Reason.MAY_BE_ORDERED: "may be a scale",
    Reason.NEAR_THE_BAR: "not clear of the bar",
    Reason.ONLY_PREFILLED: "needs blind work",
    Reason.UNEVEN: "weaker in some work",
    Reason.OTHER_WORDS: "the words differ",
    Reason.RATED_DOUBTFUL: "may be rated low",
}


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
    if field_figures.near_chance:
        return Reason.LABEL_NEAR_CHANCE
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

    It is settled only if alpha's whole interval lies on one side of `BAR`, also as it is printed.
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
    if round(alpha.ci95[1], 2) >= BAR:
        return Reason.NEAR_THE_BAR
    return Reason.CHANCE if alpha.value < _NEAR_CHANCE else Reason.TOO_LOW


def is_low(found: Agreement) -> bool:
    """Tell whether an agreement figure is clearly below the bar for reliable labels."""
    return by_agreement(found).judged == UNRELIABLE


def falls_short(found: Agreement) -> bool:
    """Tell whether alpha is below the bar on enough items, even if its interval reaches the bar."""
    value = found.coefficient().value
    return found.shared_items >= LEAST_ITEMS and value is not None and round(value, 2) < BAR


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
        worst = _worst_rated(field_figures)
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
        case Reason.LABEL_NEAR_CHANCE:
            return f"{figure}. That hides the low agreement on {quoted(field_figures.near_chance)}"
        case Reason.LOW_IN_OTHER_WORK:
            low = next(filter(is_low, field_figures.other_work))
            return f"{figure}. Its {_work(low)} is below the bar of {BAR}: {_on_turns(low)}"
        case Reason.NO_OVERLAP:
            alike = " from one kind of work" if field_figures.other_work else ""
            return f". No {_unit(found)} has two labels{alike}, so agreement cannot be measured"
        case Reason.ONE_LABEL:
            label = max(found.shared_uses, key=found.shared_uses.__getitem__)
            same = "is the same" if field_figures.scale else f"is “{label}”"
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
            return f"{figure}. The interval is not clear of the bar of {BAR}"
        case Reason.ONLY_PREFILLED:
            return f"{figure}. People can agree just by leaving the same pre-tag alone"
        case Reason.UNEVEN:
            low_parts = [(_work(a), a) for a in field_figures.other_work if falls_short(a)]
            low_parts += [(title, a) for title, a in field_figures.rounds.items() if is_low(a)]
            return f"{figure}. In {low_parts[0][0]} it is only {_on_turns(low_parts[0][1])}"
        case Reason.OTHER_WORDS:
            same_words = found.wording["same_words"].value
            share = (
                "" if same_words is None else f" The wording is equal in {same_words:.0%} of cases."
            )
            return f"{figure}.{share} So it is not certain that people mean the same concerns"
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
    kappa, ac1 = found.shown("fleiss_kappa").value, found.shown("gwet_ac1").value
    if has_sets(found) or field_figures.scale or kappa is None or ac1 is None:
        return text
    return f"{text}; kappa {number(kappa)}, AC1 {number(ac1)}"


def has_sets(found: Agreement) -> bool:
    """Tell whether each of a field's answers is a set of labels."""
    return found.headline == "krippendorff_alpha_masi"


def quoted(labels: Iterable[WeakLabel]) -> str:
    """Return the names of labels as a phrase, each in quotation marks."""
    return listed((f"“{each.label}”" for each in labels), NAMED)


def label_findings(name: str, field_figures: FieldFigures, reason: Reason) -> Iterator[str]:
    """Yield sentences on a field's labels that are near chance, mixed up or below the bar.

    A label that is only below the bar is named where the field as a whole is reliable.
    """
    found = field_figures.agreement
    if found is None:
        return
    among = ", without flagged annotators" if field_figures.without_flagged else ""
    others = [each for each in field_figures.weak if not each.near_chance]
    for how, labels in (
        ("near chance", field_figures.near_chance),
        ("below the bar", others if reason is Reason.AGREED else []),
    ):
        if labels:
            each = (f"“{one.label}” (alpha {with_interval(one.alpha)})" for one in labels)
            text = f"In {name}, agreement is {how} on {listed(each, NAMED)}{among}."
            yield Linked(text).to(
                field=name, label=labels[0].label, work=found.work, show="differing"
            )
    for pair in field_figures.confused:
        yield linked_to_mix_up(
            f"On {name}, annotators mix up “{pair.labels[0]}” and “{pair.labels[1]}”: "
            f"{pair.times:,} of {pair.disagreements:,} disagreements, on "
            f"{counted(pair.items, _unit(found))}.",
            pair,
        )


def field_remarks(name: str, field_figures: FieldFigures) -> Iterator[str]:
    """Yield sentences on the rounds that a field's figure pools, and on why coefficients differ."""
    found = field_figures.agreement
    if found is None or found.coefficient().value is None or field_figures.sentences:
        return
    if len(rounds := [(t, a) for t, a in field_figures.rounds.items() if a.coefficient().ci95]) > 1:
        each = (f"{title} {with_interval(own.coefficient())}" for title, own in rounds[-NAMED:])
        yield f"The figure for {name} pools several rounds: {listed(each)}."
    if found.skew and not (has_sets(found) or field_figures.scale or found.wording):
        yield f"On {name}, {found.skew}"
    gap = abs((found.shown("fleiss_kappa").value or 0) - (found.coefficient().value or 0))
    if (
        gap >= _WEIGHTING_GAP
        and found.headline.endswith("nominal")
        and found.shared_items >= LEAST_ITEMS
        and not found.wording
    ):
        yield (
            f"On {name}, alpha differs from kappa because it gives more weight to the "
            f"{_unit(found)}s that more people rated."
        )


def short_reason(reason: Reason, field_figures: FieldFigures) -> str:
    """Return a few words on why a field is so judged, for its row in the terminal."""
    if reason is Reason.SENTENCES and field_figures.rated:
        worst = _worst_rated(field_figures)
        return f"free text, lowest rating {number(worst.score.value or 0)}/{worst.levels}"
    return _SHORT_REASONS[reason]


def _worst_rated(field_figures: FieldFigures) -> CriterionScore:
    """Return the criterion on which raters scored a field lowest, for the length of its scale."""
    return min(field_figures.rated, key=lambda r: ((r.score.value or 0) - 1) / (r.levels - 1))
