"""Finding what was removed or redacted in a workspace since an older copy of it was made.

A workspace keeps no erased word, not even as a hash. So what a stand-in replaced is found by
laying each redacted text over the same text in the older copy.
"""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from annotate.privacy.detect import spoken_texts
from annotate.stand_ins import STAND_IN, StandIns, label_words, stood_for, strings_in
from annotate.workspace.database import Workspace
from annotate.workspace.deleting import only_in_tasks
from annotate.workspace.dialogues import dialogue_ids, iter_dialogues
from annotate.workspace.erasures import Erasures
from annotate.workspace.labels import Author, authors

_WRITTEN = {
    "labels": ("id, dialogue, turn, created_at", "json(value), json_extract(context, '$.why')"),
    "answers": ("id, task, answered_at", "comment"),
    "summaries": ("dialogue, turn, summariser", "text"),
    "tasks": ("key", "json(iif(mode = 'comparison', shown, NULL))"),
}
"""Where `annotate redact` looks beside the dialogues: by table, a row's key and its texts."""


@dataclass(frozen=True)
class ErasureRecord:
    kind: str
    why: str
    counts: str
    made_at: str
    removed: list[tuple[Any, ...]]
    """Its rows of the table `removed`, without the erasure's number."""


def records_since(newer: Workspace, older: Workspace) -> list[ErasureRecord]:
    """The erasures that only `newer` has on record."""
    query = "SELECT id, kind, counts, made_at, why FROM erasures ORDER BY id"
    known = Counter(tuple(row[1:4]) for row in older.db.execute(query))
    found = []
    for number, kind, counts, made_at, why in newer.db.execute(query).fetchall():
        known[kind, counts, made_at] -= 1
        if known[kind, counts, made_at] < 0:
            removed = newer.db.execute(
                "SELECT kind, name, setting, trail, opening FROM removed WHERE erasure = ?",
                [number],
            )
            found.append(ErasureRecord(kind, why, counts, made_at, list(map(tuple, removed))))
    return found


def add_records(workspace: Workspace, records: Iterable[ErasureRecord]) -> None:
    """Store them, so that no later import brings back what they erased."""
    for record in records:
        (number,) = workspace.db.execute(
            "INSERT INTO erasures (kind, why, counts, wiped, made_at) VALUES (?, ?, ?, 0, ?) "
            "RETURNING id",
            [record.kind, record.why, record.counts, record.made_at],
        ).fetchone()
        workspace.db.executemany(
            "INSERT INTO removed VALUES (?, ?, ?, ?, ?, ?)",
            [(number, *row) for row in record.removed],
        )


def removed_dialogues(newer: Workspace, older: Workspace) -> list[str]:
    """The ids of the dialogues in `older` that were removed from `newer`."""
    erasures = Erasures(newer)
    ids = [*dialogue_ids(older), *only_in_tasks(older)]
    return [name for name in ids if erasures.removed(name)]


def removed_annotators(newer: Workspace, older: Workspace) -> list[Author]:
    """The annotators in `older` whose work was removed from `newer`."""
    erasures = Erasures(newer)
    people = authors(older, "annotator").values()
    return [author for author in people if erasures.refuses_annotator(author.name)]


def redactions_since(newer: Workspace, older: Workspace) -> StandIns | None:
    """The stand-ins that redact `older` as `newer` was redacted. None if there are none."""
    redacted = {key: texts for key, texts in _texts(newer) if any(map(STAND_IN.search, texts))}
    found: dict[str, str] = {}
    for key, texts in _texts(older) if redacted else ():
        for new, old in zip(redacted.get(key, ()), texts, strict=False):
            for lowered, stand_in in (stood_for(new, old) or {}).items() if new != old else ():
                spellings = re.findall(re.escape(lowered), " ".join(old.split()), re.IGNORECASE)
                for spelling in spellings or [lowered]:
                    if not STAND_IN.fullmatch(spelling) and not _stands_in(spelling, new):
                        found[spelling] = stand_in
    if not found:
        return None
    schemes = older.schemes
    labels = label_words(one for name in schemes.names for one in schemes.versions(name).all)
    # As in `annotate redact`, a name that a model found goes only as it is spelt.
    names = {spelling for spelling, stand_in in found.items() if stand_in.startswith("[NAME ")}
    return StandIns(found, labels, exact=names)


def _stands_in(spelling: str, text: str) -> bool:
    """Whether the words are still in a text, as "will" is after "Will" was replaced."""
    return bool(re.search(rf"(?<!\w){re.escape(spelling)}(?!\w)", STAND_IN.sub(" ", text)))


def _texts(workspace: Workspace) -> Iterator[tuple[Hashable, list[str]]]:
    """Each record's texts, under a key that the record has in every copy of the workspace."""
    for dialogue in iter_dialogues(workspace):
        yield dialogue.id, list(spoken_texts(dialogue))
        for column, text in dialogue.meta.items():
            yield (dialogue.id, column), [text]
    for table, (key, texts) in _WRITTEN.items():
        query = f"SELECT json_array({key}), json_array({texts}) FROM {table}"
        for row_key, values in workspace.db.execute(query):
            yield (table, row_key), list(strings_in(json.loads(values)))
