"""Checking the words that a table of labels repeats against those of the stored dialogue."""

from collections.abc import Sequence

from annotate.corpora.dialogue_rows import DialogueRows, Row
from annotate.input.files import as_text
from annotate.privacy.stand_ins import STAND_IN, stood_for
from schemas.dialogue import Dialogue, Turn, Utterance
from schemas.fields import option_key
from schemas.ledger import wording
from schemas.typing_errors import differs_by_typing_errors


def rows_with_stored_words(
    table: DialogueRows, record: str, dialogue: Dialogue, rows: list[Row]
) -> Sequence[Row]:
    """Return a dialogue's rows of labels, less those whose `text` is not what their turn says.

    Such a row is noted as skipped, since its labels may be meant for another turn. Only a table
    with `speaker` and `text` is checked, and not the rows that tomkit wrote, which may be masked.
    """
    is_ours = table.sourced and "source" in table.filled
    if is_ours or not table.titles.keys() >= {"speaker", "text"}:
        return rows
    turns = {str(turn.number): turn for turn in dialogue.turns}
    kept = []
    for row in rows:
        turn, text = turns.get(option_key(row.get("turn"))), as_text(row.get("text"))
        if not turn or not text or _says(turn, text):
            kept.append(row)
        else:
            reason = (
                "its text is not that of the stored turn, so its labels were left out; correct "
                "its turn or text, or add --column text=ignore if the labels fit all the same"
            )
            table.corpus.skip(f"{record}, turn {turn.number}", reason, "row")
    return kept


def _says(turn: Turn, text: str) -> bool:
    """Tell whether a turn has this message, but for punctuation, typing errors and redactions."""
    words, is_exchange = wording(text), len(turn.said) > 1
    return any(
        words == wording(said.text)
        # One side of an exchange may be several messages that were merged.
        or (is_exchange and words in wording(said.text))
        or (STAND_IN.search(said.text) and stood_for(said.text, text))
        or differs_by_typing_errors(said, Utterance(speaker=said.speaker, text=text))
        for said in turn.said
    )
