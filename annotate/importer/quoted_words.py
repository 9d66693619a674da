"""Checking the words that a table of labels repeats against those of the stored dialogue."""

import re
from collections.abc import Sequence

from annotate.corpora.dialogue_rows import DialogueRows, Row
from annotate.corpora.reading import REVIEW
from annotate.corpora.review_sheet import same_cell
from annotate.input.files import as_text
from annotate.privacy.speakers import number_names_in
from annotate.privacy.stand_ins import STAND_IN, stood_for
from schemas.dialogue import Dialogue, Turn, Utterance
from schemas.fields import option_key
from schemas.ledger import wording
from schemas.scheme import Scheme
from schemas.typing_errors import differs_by_typing_errors

_ERROR_VALUE = re.compile(r"#[A-Z/0]+[?!]|#N/A|Err:\d+")
_TYPED_DATE = re.compile(r"\d{1,4}([-/.]\d{1,4}){1,2}")
_SHOWN_DATE = re.compile(
    r"\d\d?[-. ]+[^\W\d]{3,4}|[^\W\d]{3,4}[-. ]+\d\d|\d{1,4}([-/.]\d{1,4}){2}([ T][0:]+)?"
)


def rows_with_stored_words(
    table: DialogueRows, record: str, scheme: Scheme, dialogue: Dialogue, rows: list[Row]
) -> Sequence[Row]:
    """Return a dialogue's rows of labels, less those whose text is not what their turn says.

    Such a row is noted as skipped, since its labels may be meant for another turn. tomkit's own
    sheets are checked, and other tables if they have `speaker` and `text`. Exported rows are not,
    since they may be masked.
    """
    is_review = table.corpus.layout == REVIEW
    if is_review or table.went_out_blank:
        columns = scheme.text_columns or ("text",)
    elif table.titles.keys() >= {"speaker", "text"} and not (
        table.sourced and "source" in table.filled
    ):
        columns = ("text",)
    else:
        return rows
    turns = {str(turn.number): turn for turn in dialogue.turns}
    kept = []
    for row in rows:
        if not (turn := turns.get(option_key(row.get("turn")))):
            kept.append(row)
            continue
        place = f"{record}, turn {turn.number}"
        texts = {column: as_text(row[column]) for column in columns if column in row}
        changed = [c for c, text in texts.items() if not _is_as_written(dialogue, turn, text)]
        if other := next((c for c in changed if not _says(dialogue, turn, texts[c])), None):
            reason = (
                f"its {other} is not that of the stored turn, so its labels were left out; correct "
                f"its turn or text, or add --column {other}=ignore if the labels fit all the same"
            )
            table.corpus.skip(place, reason, "row")
            continue
        kept.append(row)
        if changed and is_review:
            reason = (
                f"its {changed[0]} differs a little from the stored turn's; its labels were read, "
                "and the stored words stay as they are"
            )
            table.corpus.warn(place, reason, "text")
    return kept


def _forms(dialogue: Dialogue, said: Utterance) -> set[str]:
    """Return a message's text as it is stored, and as a sheet shows it with numbered speakers."""
    return {said.text, number_names_in(said.text, dialogue)}


def _is_as_written(dialogue: Dialogue, turn: Turn, text: str) -> bool:
    return any(same_cell(text, form) for said in turn.said for form in _forms(dialogue, said))


def _says(dialogue: Dialogue, turn: Turn, text: str) -> bool:
    """Tell whether a turn has this message, but for punctuation, typing errors and redactions."""
    words, is_exchange = wording(text), len(turn.said) > 1
    return any(
        words == wording(stored)
        # One side of an exchange may be several messages that were merged.
        or (is_exchange and words in wording(stored))
        or (STAND_IN.search(stored) and stood_for(stored, text))
        or _was_converted(stored, text)
        or differs_by_typing_errors(
            said.model_copy(update={"text": stored}), Utterance(speaker=said.speaker, text=text)
        )
        for said in turn.said
        for stored in _forms(dialogue, said)
    )


def _was_converted(stored: str, text: str) -> bool:
    """Tell whether `text` is what a spreadsheet makes of `stored`: an error, a date or a number."""
    if stored.startswith(("=", "+", "-", "@")) and _ERROR_VALUE.fullmatch(text):
        return True
    if _TYPED_DATE.fullmatch(stored) and _SHOWN_DATE.fullmatch(text):
        return True
    try:
        return float(stored) == float(text)
    except ValueError:
        return False
