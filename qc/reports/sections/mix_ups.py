"""The table of the labels that annotators mix up, with links to the turns behind each pair."""

from collections.abc import Sequence

from annotate.output.tables import Cell, Table
from qc.reports.phrases import Linked
from qc.stats.mix_ups import MixUp


def mix_up_table(key: str, whose: str, pairs: Sequence[MixUp]) -> Table:
    """Return the table of the pairs of labels that annotators swap most often."""
    rows: list[Sequence[Cell]] = [
        (m.field, m.labels[0], linked_to_mix_up(m.labels[1], m), m.times, m.disagreements, m.items)
        for m in pairs
    ]
    names = ("Field", "Label", "Mixed up with", "Times", "Of disagreements", "On items")
    note = (
        "Times and disagreements count pairs of answers, in the work whose figure is quoted. Every "
        "study has commonest mix-ups: the verdict names one that stands out."
    )
    return Table(key, f"The commonest mix-ups{whose}", names, rows, [note], detail=True)


def linked_to_mix_up(text: str, pair: MixUp) -> Linked:
    """Return a text that the page links to exactly the items on which a pair was counted."""
    first, second = pair.labels
    return Linked(text).to(field=pair.field, label=first, other=second, work=pair.work)
