"""The options that say how to read a user's table, for every command that reads one."""

from typing import Annotated

import typer

from schemas.errors import InputError

SpeakerOption = Annotated[
    list[str] | None,
    typer.Option(
        "--speaker",
        metavar="YOURS=ROLE",
        help="Give a speaker in your file one of the scheme's roles, such as "
        "Agent=persuader. Repeat it for each speaker.",
    ),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="YOURS=OURS",
        help="Say what a column of your table holds, such as Said=text, or Tag=strategy for "
        "a field's labels. Repeat it for each column.",
    ),
]


def pairs(option: str, given: list[str] | None) -> dict[str, str]:
    """Parse the values of a repeated option, each written `YOURS=OURS`, into a dict."""
    for pair in given or []:
        if "=" not in pair:
            raise InputError(f"{option} takes your name and ours joined by =, not {pair!r}.")
    return {pair.rpartition("=")[0]: pair.rpartition("=")[2] for pair in given or []}
