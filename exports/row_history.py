"""How much of the dialogue so far each row of a dataset repeats."""

from collections.abc import Iterable, Iterator

from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import dialogue_sizes
from exports.parquet import Row
from schemas.errors import InputError

MOST_BYTES = 200_000_000
MOST_REPEATS = 100
"""Full histories are refused if they take over MOST_BYTES and repeat the dialogues this often.

So a large corpus of ordinary dialogues passes, and a few long meetings do not.
"""


def with_last_messages(rows: Iterable[Row], messages: int | None) -> Iterator[Row]:
    """Yield the rows with only so many messages left in their history. None leaves them all."""
    for row in rows:
        if messages is not None and len(row["history"]) > messages:
            row["history"] = row["history"][len(row["history"]) - messages :]
        yield row


def check_history(workspace: Workspace, messages: int | None, dialogues: Iterable[str]) -> None:
    """Refuse a negative number of messages, or full histories that would be unreasonably large."""
    if messages is not None:
        if messages < 0:
            raise InputError(f"--history is a number of messages, so it cannot be {messages}.")
        return
    wanted, once, repeated = set(dialogues), 0, 0
    for name, size, turns in dialogue_sizes(workspace):
        if name in wanted:
            once += size
            repeated += size * turns // 2  # The average row repeats half of its dialogue.
    if repeated > MOST_BYTES and repeated > MOST_REPEATS * once:
        raise InputError(
            "Every row repeats all that was said before it, and for dialogues this long that is "
            f"about {repeated / 1e6:,.0f} MB. Keep only the last messages, with --history 20, say. "
            "The folder record/ holds each dialogue whole in any case."
        )
