"""`exports review --blank`: an empty sheet in which an annotator labels dialogues blind."""

from collections.abc import Iterator
from typing import Any

from openpyxl import Workbook

from annotate.corpora.column_names import BLIND_TURN, COMMENT, label_columns
from annotate.output.label_sheets import Guide, LabelSheet
from exports.result import ExportResult
from exports.selection import Selection
from schemas.dialogue import Dialogue, Turn
from schemas.scheme import Scheme

COMMENT_NOTE = "Optional. A remark on your labels in this row, for the study's lead and the judge."
STEPS = (
    "Work alone. Read each dialogue from its first row, and label each turn as you come to it.",
    "Fill in every white cell under the columns that are listed below. Leave the grey cells empty: "
    "they are about another speaker, or are not asked at that turn.",
    "An empty cell means that you gave no answer. If you have already handed in an answer, "
    "emptying its cell does not take it back: write the right one, or tell the study's lead.",
    "Use the column comment to say why a row was hard. A comment is kept only beside a label.",
    f"Do not change the messages, the column titles, or the columns dialogue_id and {BLIND_TURN}.",
    "To start a new line inside a cell, press Alt+Enter in Excel, or Ctrl+Enter in LibreOffice.",
)


def write_blank_sheet(
    book: Workbook, guide: Guide, selection: Selection, scheme: Scheme, result: ExportResult
) -> None:
    """Add a scheme's sheet to a workbook, with a row for every turn and no label in it."""
    texts = list(scheme.text_columns) or ["speaker", "text"]
    texts += ["opener"] if scheme.either_opens else []
    texts += ["strategy"] if scheme.context_strategy else []
    columns = ["dialogue_id", BLIND_TURN, "background", *texts, *(f.name for f in scheme.fields)]
    notes = {} if label_columns(scheme, [COMMENT]) else {COMMENT: COMMENT_NOTE}
    sheet = None
    for dialogue in selection.without_labels(scheme):
        sheet = sheet or LabelSheet(
            book,
            scheme,
            selection.workspace.guidelines().definitions(scheme),
            [*columns, *notes],
            notes=notes,
            widths={"background": 24, "opener": 14, "strategy": 24},
            guide=guide,
            takes_same=True,
        )
        asked = {turn.number for turn in scheme.turns(dialogue)}
        for turn, row in _rows(scheme, dialogue):
            sheet.add(row, scheme.fields_at(turn) if turn.number in asked else ())
        result.count(scheme.name, str(dialogue.split), len(dialogue.turns))


def _rows(scheme: Scheme, dialogue: Dialogue) -> Iterator[tuple[Turn, dict[str, Any]]]:
    """Yield each turn with its cells. The first also has all that comes before the turns."""
    for turn in dialogue.turns:
        said = turn.reply
        row: dict[str, Any] = {"dialogue_id": dialogue.id, BLIND_TURN: turn.number}
        row |= scheme.texts_of(turn)
        if scheme.unit == "message":
            row["speaker"] = f"{said.name} ({said.speaker})" if said.name else said.speaker
        if scheme.either_opens:
            row["opener"] = dialogue.opener
        if scheme.context_strategy:
            row["strategy"] = "\n".join(said.strategy)
        if turn.number == 1:
            lead_in = (f"{one.speaker}: {one.text}" for one in turn.history)
            row["background"] = "\n".join(filter(None, [dialogue.background, *lead_in]))
        yield turn, row
