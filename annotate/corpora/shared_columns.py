"""The columns that tables of messages and of turns read alike: annotator, split and the rest."""

from collections.abc import Sequence

from annotate.corpora.corpus import Corpus, ReadLabels, UnusableError
from annotate.corpora.dialogue_rows import DialogueRows, Row
from schemas.hashing import normalise
from schemas.identity import SPLIT_SPELLINGS


def owned(table: DialogueRows, record: str, works: list[ReadLabels]) -> list[ReadLabels]:
    """Return the labels to keep: if the table has annotators, drop labels with no name, and warn.

    Otherwise a label whose annotator was left blank would be imported as the accepted one.
    """
    if table.authored or "annotator" not in table.filled:
        return works
    if any(not work.annotator and not work.source for work in works):
        reason = (
            "labels in rows with no annotator were left out; fill in that column, or add --author"
        )
        table.corpus.warn(record, reason, "labels")
    return [work for work in works if work.annotator or work.source]


def name_other_columns(table: DialogueRows, used: set[str], kept: set[str]) -> None:
    """Warn of the columns that were not used, and of those kept as dialogues' metadata."""
    corpus = table.corpus
    if unused := [c or "(no title)" for c in table.filled if c not in used | kept]:
        reason = f"these columns were not used: {', '.join(unused):.500}"
        corpus.warn(
            corpus.file, f"{reason}; if one holds labels, add --column YOURS=FIELD", "columns"
        )
    if facts := [column for column in table.filled if column in kept]:
        reason = (
            f"these columns are no labels: {', '.join(facts):.500}; they are kept with each "
            "dialogue for `qc estimate --by`, and stay out of exports unless you --publish them"
        )
        corpus.warn(corpus.file, reason, "columns")


def one_value(corpus: Corpus, record: str, rows: Sequence[Row], column: str) -> str:
    """Return a column's value for a whole dialogue, which may stand in one of its rows or in all.

    If the rows differ, warn and return "". Raise UnusableError if they differ in their split.
    """
    values: list[str] = list(dict.fromkeys(row[column] for row in rows if row.get(column)))
    if len(values) > 1 and len(set(map(normalise, values))) > 1:
        if column != "split":
            corpus.warn(record, f"its rows differ in {column}, so it is left empty", "text")
            return ""
        if len({SPLIT_SPELLINGS.get(normalise(value), value) for value in values}) > 1:
            raise UnusableError("its rows differ in split; give all of them the same one")
    return values[0] if values else ""


def split_of(corpus: Corpus, record: str, rows: Sequence[Row]) -> str | None:
    """Return the split that a dialogue's rows name (train, validation or test), or None."""
    split = one_value(corpus, record, rows, "split")
    if split and normalise(split) not in SPLIT_SPELLINGS:
        raise UnusableError(f"its split {split!r} is not train, validation or test")
    return SPLIT_SPELLINGS.get(normalise(split))
