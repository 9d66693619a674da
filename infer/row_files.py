"""The writing of `infer`'s result files, each of which is written whole or not at all."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from annotate.output.files import check_output, replacing, writing
from annotate.output.tables import Table, to_markdown
from annotate.privacy.permissions import create_private
from schemas.errors import InputError

_OWN_KEYS = ({"predicted", "evidence"}, {"knowledge", "reasoner"}, {"samples"}, {"goal", "state"})
"""The sets of keys by which a row is recognised as the output of an `infer` command."""


def check_out(path: Path, *inputs: str | Path) -> Path:
    """Check that an output file may be written, make its folder, and return its path.

    It raises InputError if writing would destroy an input, or a file that tomkit did not write.
    """
    for given in inputs:
        if path.resolve().is_relative_to(Path(given).resolve()):
            raise InputError(f"--out would write over {given}, or into it. Name another file.")
    check_output(path, _has_our_rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows to a JSON Lines file that only its owner can read, whole or not at all."""
    with (
        writing(path, _has_our_rows, private=True) as partial,
        partial.open("w", encoding="utf-8", newline="\n") as file,
    ):
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def write_result(folder: Path, result: Mapping[str, Any], tables: Iterable[Table]) -> None:
    """Save a result in a folder as result.json, and its tables as tables.md."""
    write_json(folder / "result.json", result)
    with replacing(folder / "tables.md") as partial:
        create_private(partial)
        partial.write_text("\n".join(to_markdown(t) for t in tables if t.rows), encoding="utf-8")


def _has_our_rows(path: Path) -> bool:
    """Return whether a file starts with a row like those that `infer` writes."""
    with path.open("rb") as file:
        try:
            keys = set(json.loads(file.readline(2**24)))
        except (ValueError, TypeError, RecursionError):
            return False
    return any(keys >= {"dialogue_id", "turn", *own} for own in _OWN_KEYS)


def write_json(path: Path, value: object) -> None:
    with replacing(path) as partial:
        create_private(partial)
        partial.write_text(json.dumps(value, indent=1, default=str) + "\n", encoding="utf-8")
