"""Proposing the options that fit a file which could not be read. Nothing is read by them."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from annotate.corpora.column_names import COLUMNS, IGNORED, Naming
from annotate.corpora.transcripts import begins_message
from annotate.input.sheets import column_key

ID_TITLE = re.compile(
    r"(dialog(ue)?|conv(ersation|o)?|chat|session|thread|room|scene|interview|transcript|meeting"
    r"|call|episode|file|group)(id|idx|no|number|name)?|id"
)
"""A pattern for the keys of the titles that a column of dialogue ids often has."""
_TITLES = {
    "dialogue_id": ID_TITLE,
    "speaker": re.compile(r"speaker.*|from|role|author|sender|who|user(name)?|name|interlocutor"),
    "text": re.compile(r".*text|value|content|utterance|message|said|line|sentence|body"),
}
_ORDER_TITLE = re.compile(
    r"(line|row|order|position|seq(uence)?|index|step|message|utterance|sentence)(no|number)?"
)
_NUMBER = re.compile(r"[-+]?\d[\d.,:]*")


def fitting_command(file: str, sample: Mapping[str, Any], naming: Naming) -> str:
    """Return a sentence with an `annotate import` command that fits a sample of a file's cells.

    A column that cannot be told by its title or its cell stands as YOURS.
    """
    options = [f"--column={title}={name}" for title, name in naming.columns.items()]
    path, inner = _messages_in(sample, 0) or ("", {})
    cells = {str(key): cell for key, cell in {**sample, **inner}.items()}
    keys = list(cells)
    named = naming.name_columns(keys)
    if path:
        options.append(f"--messages={path}")
    if inner or not path:
        for column, pattern in _TITLES.items():
            title = next((key for key in keys if pattern.fullmatch(column_key(key))), None)
            if column == "text":
                title = _text_title(cells, naming)
            optional = column == "dialogue_id" and (title is None or (path and title == "id"))
            if column not in named and not optional:
                options.append(f"--column={title or 'YOURS'}={column}")
    numbering = (k for k in keys if _ORDER_TITLE.fullmatch(column_key(k)) and _is_number(cells[k]))
    if order := naming.order or (None if path or "turn" in named else next(numbering, None)):
        options.append(f"--order={order}")
    words = [word for option in options for word in option.split("=", 1)]
    advice = f"Try: {shlex.join(['annotate', 'import', file, *words, '--dry-run'])}"
    if inner:
        return f"Its messages have the keys {', '.join(inner):.200}. {advice}"
    if "--column=YOURS=speaker" in options:
        return f"If each speaker has a column, name each with --column YOURS=text:NAME. {advice}"
    return advice


def _text_title(cells: Mapping[str, Any], naming: Naming) -> str | None:
    """Return the title of the column that is likeliest to hold the messages, or None.

    It has the longest words among the columns that are titled like a text, or else among those
    that have no other use. A column of numbers is never the text.
    """
    worded = [
        title
        for title, name in zip(cells, naming.name_columns(cells), strict=True)
        if name not in COLUMNS and name != IGNORED and not _is_number(cells[title])
    ]
    titled = [title for title in worded if _TITLES["text"].fullmatch(column_key(title))]
    others = [
        title
        for title in worded
        if isinstance(cells[title], str) and _letters(cells[title])
        if not any(pattern.fullmatch(column_key(title)) for pattern in _TITLES.values())
    ]
    return max(titled or others, key=lambda title: _letters(cells[title]), default=None)


def _letters(cell: object) -> int:
    return sum(map(str.isalpha, str(cell)))


def _is_number(cell: object) -> bool:
    return bool(_NUMBER.fullmatch(str(cell)))


def _messages_in(value: Mapping[str, Any], depth: int) -> tuple[str, dict[str, Any]] | None:
    """Return the path to a record's likeliest messages, and the first one if it is an object."""
    for key, cell in value.items():
        first = cell[0] if isinstance(cell, list) and cell else cell
        if isinstance(first, dict):
            has_text = any(_TITLES["text"].fullmatch(column_key(str(name))) for name in first)
            if has_text and isinstance(cell, list):
                return key, first
            if depth < 4 and (found := _messages_in(first, depth + 1)):
                return f"{key}.{found[0]}", found[1]
        elif isinstance(first, str):
            lines = cell if isinstance(cell, list) else first.splitlines()
            if sum(begins_message(str(line)) for line in lines[:9]) > 1:
                return key, {}
    return None
