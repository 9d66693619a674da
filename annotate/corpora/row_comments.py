"""The comments that stand beside the labels in a table's rows."""

from collections.abc import Sequence

from annotate.corpora.column_names import COMMENT, LabelColumns
from annotate.corpora.corpus import Corpus, ReadLabels, speaker_name
from annotate.corpora.dialogue_rows import Row
from annotate.input.files import as_text

NO_LABEL = "a comment that stands beside no label was left out"


class RowComments:
    """Gathers one dialogue's comments, and gives each to its author's labels of that turn.

    A `comment` column that is among the label `columns` is a field, and holds no comments.
    """

    def __init__(self, corpus: Corpus, columns: LabelColumns, record: str = "") -> None:
        self._corpus, self._is_field = corpus, COMMENT in columns
        self._record = record
        self._texts: dict[tuple[str, int], list[str]] = {}

    def add(self, turn: int, row: Row) -> None:
        """Note a row's comment, if it has one."""
        if not self._is_field and (text := as_text(row.get(COMMENT))):
            self._texts.setdefault((speaker_name(row.get("annotator")), turn), []).append(text)

    def put_into(self, works: Sequence[ReadLabels]) -> None:
        """Put the comments into the labels' contexts, and count those that have no label."""
        for (annotator, turn), texts in self._texts.items():
            own = [work for work in works if work.annotator == annotator and turn in work.track]
            for work in own:
                work.contexts.setdefault(turn, {})["comment"] = "\n".join(dict.fromkeys(texts))
            if not own:
                place = self._record and f"{self._record}, turn {turn}"
                self._corpus.tally(NO_LABEL, "labels", place)
