"""The report's sentences and table on who is flagged. `qc.screening` decides that."""

from collections.abc import Iterator, Sequence

from annotate.output.phrases import listed
from annotate.output.tables import Cell, Table
from qc.reports.phrases import NAMED, Linked
from qc.screening.flags import FLAGS, Flag


def flag_conclusions(flags: Sequence[Flag], at_odds: Sequence[str]) -> Iterator[str]:
    """Yield the report's sentences on who is flagged and why, and on people who are
    only at odds.
    """
    many = len({flag.scheme for flag in flags}) > 1
    people: dict[str, list[Flag]] = {}
    for flag in flags:
        people.setdefault(flag.annotator + (f" in {flag.scheme}" if many else ""), []).append(flag)
    for who, own in list(people.items())[:NAMED]:
        kinds = listed(f"{FLAGS[flag.kind].title} ({flag.evidence})" for flag in own)
        text = Linked(f"{who} is flagged as {kinds}.")
        yield text.to(annotator=own[0].annotator, show=FLAGS[own[0].kind].shown)
    if len(people) > NAMED:
        yield f"Flagged too: {listed(list(people)[NAMED:], 4 * NAMED)}."
    if at_odds:
        yield (
            f"Agreement is far lower in the work of {listed(at_odds, NAMED)} than in the "
            "rest, but nothing shows whose answers are off."
        )


def flag_table(flags: Sequence[Flag]) -> Table:
    """Return the table of annotators' flags, each with its reason and a link to its turns."""
    rows: list[Sequence[Cell]] = []
    for flag in flags:
        kind = FLAGS[flag.kind]
        title = Linked(kind.title).to(annotator=flag.annotator, show=kind.shown)
        rows.append((flag.annotator, flag.scheme, title, flag.evidence))
    return Table("flags", "Flags", ("Annotator", "Scheme", "Flag", "Evidence"), rows, detail=True)
