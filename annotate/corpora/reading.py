"""Recognising a file by its content, and reading it."""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from annotate.corpora import esconv, extes, mentos, own_table, persuasivetom, tom_bpd
from annotate.corpora.corpus import EXTRA_KEY, Corpus, Records, inner
from annotate.corpora.files import decode, is_json, is_zip, json_records, open_zip, read_bytes
from annotate.corpora.sheets import is_workbook, read_sheets
from schemas.errors import InputError


@dataclass(frozen=True)
class Layout:
    """A public corpus's JSON layout: a test for one record, and a reader for them all."""

    recognises: Callable[[dict[str, Any]], bool]
    read: Callable[[Corpus, Records], None]


LAYOUTS = {
    "persuasivetom": Layout(persuasivetom.recognises, persuasivetom.read),
    "tom-bpd": Layout(tom_bpd.recognises, tom_bpd.read),
    "esconv": Layout(esconv.recognises, esconv.read),
    "mentos": Layout(mentos.recognises, mentos.read),
    "extes": Layout(extes.recognises, extes.read),
}
TABLE = "table"
EXPORT = "tomkit-export"
_RECORDS_TRIED = 100


def read_corpus(
    file: str | Path,
    *,
    name: str | None = None,
    speakers: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
) -> Corpus:
    """Read a file of any known layout, or raise InputError.

    The corpus is named after its layout, and a user's own table after its file, unless `name`
    says otherwise. `speakers` and `columns` map a table's own names to ours.
    """
    path, naming = Path(file), own_table.Naming(speakers or {}, columns or {})
    data = read_bytes(path)
    records = _records(data, str(path))
    layout = TABLE if records is None else _recognise(records, naming, path)
    title = name or (path.stem if layout == TABLE else layout)
    extras = [inner(value, EXTRA_KEY) for _, value in records or () if isinstance(value, dict)]
    corpus = Corpus(
        name=re.sub(r"[^\w.]+", "-", title.casefold()).strip("-") or TABLE,
        layout=layout,
        file=str(path),
        sha256=hashlib.sha256(data).hexdigest(),
        keeps_ids=not name,
    )
    if records is None:
        sheets = read_sheets(data, str(path), frozenset(naming.column_of))
        own_table.read_sheets(corpus, sheets, naming)
    elif layout == TABLE:
        own_table.read_records(corpus, records, naming)
    else:
        LAYOUTS[layout].read(corpus, records)
    if not corpus.dialogues:
        first = corpus.skipped[0] if corpus.skipped else None
        cause = f"{first.record}: {first.reason}" if first else "It has a header and no rows"
        raise InputError(f"{path} holds no usable dialogue. {cause}.")
    if layout != TABLE and any(extras):
        # Its labels are not the work of those who made the corpus whose layout it has.
        origins = {str(extra.get("origin")) for extra in extras}
        corpus.origin = "people" if origins == {"people"} else "unknown"
        corpus.origin = "model" if origins == {"model"} else corpus.origin
        corpus.layout = EXPORT
        corpus.name = corpus.name if name else f"exported-{corpus.origin}"
    corpus.finish()
    return corpus


def _records(data: bytes, name: str) -> Records | None:
    """The file's JSON values, or None if it is a table."""
    if is_workbook(data, name):
        return None
    if not is_zip(data):
        text = decode(data, name)
        return json_records(text, name) if is_json(text) else None
    records = []
    with open_zip(data, name) as archive:
        for member in sorted(archive.namelist()):
            inside, place = PurePosixPath(member), f"{name}:{member}"
            # macOS adds a hidden ._NAME beside each file that it zips.
            if inside.suffix.casefold() in (".json", ".jsonl") and inside.name[0] != ".":
                records += json_records(decode(archive.read(member), place), place)
    if not records:
        raise InputError(f"{name} holds no JSON data. Unpack it, and import the files in it.")
    return records


def _recognise(records: Records, naming: own_table.Naming, path: Path) -> str:
    tried = [value for _, value in records[:_RECORDS_TRIED] if isinstance(value, dict)]
    for value in tried:
        if own_table.recognises(value, naming):
            return TABLE
        for name, layout in LAYOUTS.items():
            if layout.recognises(value):
                return name
    if not tried:
        raise InputError(f"{path} is empty: it holds no records. Save or download it again.")
    raise InputError(
        f"{path} is JSON of no known layout (its keys: {', '.join(tried[0]):.200}). Known are "
        f"{', '.join(LAYOUTS)}, and rows of {', '.join(own_table.REQUIRED)}; "
        "name your own keys with --column YOURS=text."
    )
