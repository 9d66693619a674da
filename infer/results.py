"""Writing a command's rows, whole or not at all."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from annotate.atomic import check_target, replacing
from schemas.errors import InputError


def check_out(path: Path, *inputs: str | Path) -> Path:
    """The path, once it is known that writing there will work and destroys no input."""
    for given in inputs:
        if path.resolve().is_relative_to(Path(given).resolve()):
            raise InputError(f"--out would write over {given}, or into it. Name another file.")
    check_target(path, ".jsonl", ".json")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def write_json(path: Path, value: object) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(value, indent=1, default=str) + "\n", encoding="utf-8")
