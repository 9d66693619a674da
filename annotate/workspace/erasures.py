"""The record of what was removed or redacted, and how it keeps an import from bringing it back."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from annotate.privacy.stand_ins import STAND_IN, StandIns, label_words, stood_for
from annotate.workspace.database import Workspace, now, to_json
from annotate.workspace.dialogues import find_dialogue, get_dialogue
from schemas.dialogue import Dialogue, Values
from schemas.hashing import digest, normalise
from schemas.identity import Fingerprint, fingerprint

_STEP = 12
_ENOUGH = 4 * _STEP


def add_erasure(
    workspace: Workspace, kind: Literal["remove", "redact"], why: str, counts: Mapping[str, int]
) -> int:
    """Record that `annotate remove` or `annotate redact` ran, and return the record's id."""
    row = workspace.db.execute(
        "INSERT INTO erasures (kind, why, counts, wiped, made_at) VALUES (?, ?, ?, 0, ?) "
        "RETURNING id",
        [kind, why, to_json(counts), now()],
    ).fetchone()
    return int(row["id"])


def erased_counts(workspace: Workspace, kind: Literal["remove", "redact"]) -> Counter[str]:
    """Return the totals of what all removals, or all redactions, have erased, by kind of thing."""
    rows = workspace.db.execute("SELECT counts FROM erasures WHERE kind = ?", [kind])
    return sum((Counter(json.loads(row["counts"])) for row in rows), Counter[str]())


def inherit_erasures(
    workspace: Workspace, kind: Literal["remove", "redact"], counts: Mapping[str, int]
) -> None:
    """Add an imported dataset's counts of removed or redacted things to the workspace's own.

    Only the excess over the workspace's totals is added, since the dataset may have come from here.
    """
    if more := Counter(counts) - erased_counts(workspace, kind):
        erasure = add_erasure(workspace, kind, "in an imported dataset", more)
        workspace.db.execute("UPDATE erasures SET wiped = 1 WHERE id = ?", [erasure])


def is_unwiped(workspace: Workspace) -> bool:
    """Tell whether an interrupted erasure may have left erased text in the database file."""
    return bool(workspace.db.execute("SELECT 1 FROM erasures WHERE NOT wiped").fetchone())


def mark_wiped(workspace: Workspace) -> None:
    workspace.db.execute("UPDATE erasures SET wiped = 1 WHERE NOT wiped")


def record_removed(
    workspace: Workspace,
    erasure: int,
    ids: Iterable[str],
    marks: Iterable[tuple[Fingerprint, bool]],
    annotator: str | None,
) -> None:
    """Store hashes of removed dialogues or of a removed annotator, so that imports refuse them.

    `marks` pairs each removed dialogue's fingerprint with whether a dialogue that stays begins with
    the same messages.
    """
    known = {mark.id: (mark.setting, mark.utterance_hashes, shared) for mark, shared in marks}
    rows = [("dialogue", _hashed(name), *known.get(name, ("", "", False))) for name in ids]
    rows += [("annotator", _hashed(annotator.casefold()), "", "", False)] if annotator else []
    workspace.db.executemany(
        "INSERT INTO removed VALUES (?, ?, ?, ?, ?, ?)", [(erasure, *row) for row in rows]
    )


@dataclass(frozen=True)
class ErasureRecord:
    """One removal or redaction as it is on record, to be copied into a restored backup."""

    kind: str
    why: str
    counts: str
    made_at: str
    removed: list[tuple[Any, ...]]
    """The erasure's rows in the table `removed`: hashes of the dialogues or annotator removed."""


def erasures_since(newer: Workspace, older: Workspace) -> list[ErasureRecord]:
    """Return the removals and redactions that `newer` has on record and `older` does not."""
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


def copy_erasures(workspace: Workspace, records: Iterable[ErasureRecord]) -> None:
    """Store records of removals and redactions, so that no import brings back what they erased."""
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


class Erasures:
    """A filter for imports, which refuses what was removed and redacts again what was redacted."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        rows = workspace.db.execute("SELECT * FROM removed").fetchall()
        self._names = {(row["kind"], row["name"]) for row in rows}
        self._hashes = sorted((row["trail"], row["setting"]) for row in rows if row["trail"])
        self._whole = {row["trail"] for row in rows if not row["opening"]}
        self._redacted = {row[0] for row in workspace.db.execute("SELECT dialogue FROM redacted")}
        self._by_words: dict[str, list[str]] = {}
        for name in sorted(self._redacted):
            texts = [one.text for one in get_dialogue(workspace, name).utterances]
            plain = max((t for t in texts if not STAND_IN.search(t)), key=len, default="")
            self._by_words.setdefault(digest(normalise(plain)), []).append(name)
        self._stand_ins: dict[str, StandIns] = {}
        self._last = ""

    def removed(self, dialogue_id: str) -> bool:
        """Tell whether the dialogue with this full id was removed."""
        return ("dialogue", _hashed(dialogue_id)) in self._names

    def removed_from_any(self, source_id: str) -> bool:
        """Tell whether an id without its corpus names a removed dialogue and no stored one."""
        corpora = self._workspace.db.execute("SELECT DISTINCT corpus FROM sources").fetchall()
        full = [f"{row[0]}/{source_id}" for row in corpora]
        stored = any(find_dialogue(self._workspace, name) for name in full)
        return not stored and any(map(self.removed, full))

    def refuses_annotator(self, name: str) -> bool:
        return ("annotator", _hashed(name.casefold())) in self._names

    def admit(self, dialogue: Dialogue) -> Dialogue | None:
        """Return an imported dialogue in the form in which it may be stored, or None to refuse it.

        It is refused if it or a duplicate was removed. If it or a duplicate was redacted, it gets
        the same stand-ins. No redacted detail is stored, not even as a hash, so the details are
        found by comparing the redacted text with the new one.
        """
        self._last = dialogue.id
        if self._names and (self.removed(dialogue.id) or self._has_removed_twin(dialogue)):
            return None
        if not self._redacted:
            return dialogue
        sharing = (self._by_words.get(digest(normalise(u.text)), ()) for u in dialogue.utterances)
        near = [*({dialogue.id} & self._redacted), *(name for names in sharing for name in names)]
        for name in near:
            stored = get_dialogue(self._workspace, name)
            if found := _replaced_in(stored, dialogue, name == dialogue.id):
                scheme = self._workspace.schemes.versions(dialogue.scheme)
                self._stand_ins[dialogue.id] = StandIns(found, label_words(scheme.all))
                return _laid_over(stored, self._stand_ins[dialogue.id].dialogue(dialogue))
        return dialogue

    def admit_values(self, values: Values, dialogue_id: str | None = None) -> Values:
        """Return a label's values with the stand-ins that `admit` put into its dialogue.

        By default that is the dialogue which was admitted last.
        """
        stand_ins = self._stand_ins.get(dialogue_id or self._last)
        return dict(stand_ins.json(values)) if stand_ins else values

    def _has_removed_twin(self, dialogue: Dialogue) -> bool:
        mark = fingerprint(dialogue)
        if any(
            mark.utterance_hashes[:n] in self._whole
            for n in range(_ENOUGH, len(mark.utterance_hashes) + 1, _STEP)
        ):
            return True
        for hashes, setting in self._hashes[
            bisect_left(self._hashes, (mark.utterance_hashes, "")) :
        ]:
            if not hashes.startswith(mark.utterance_hashes):
                break
            if len(mark.utterance_hashes) >= _ENOUGH or (
                mark.utterance_hashes and setting and setting == mark.setting
            ):
                return True
        return False


def _hashed(name: str) -> str:
    return digest(["removed", name], 24)


def _replaced_in(stored: Dialogue, new: Dialogue, same_id: bool) -> dict[str, str]:
    """Map each text in `new` that was redacted in its stored copy to the stand-in it got there.

    The result is empty if `stored` is not a redacted copy of `new`.
    """
    pairs = list(
        zip(stored.utterances[stored.lead_in :], new.utterances[new.lead_in :], strict=False)
    )
    said = [stood_for(old.text, one.text) for old, one in pairs]
    if None in said or not (same_id or len(pairs) >= 4 or len(pairs) == len(new.utterances)):
        return {}
    beside = [(old.name, one.name) for old, one in pairs]
    beside += [(stored.background, new.background)]
    beside += [(stored.utterances[0].text, new.utterances[0].text)]
    beside += [(text, new.meta.get(key, "")) for key, text in stored.meta.items()]
    found = [*said, *(stood_for(old, text) for old, text in beside)]
    return {text: stand_in for one in found for text, stand_in in (one or {}).items()}


def _laid_over(stored: Dialogue, new: Dialogue) -> Dialogue:
    """Return `new` with the stored copy's text for every message that both have.

    This keeps stored words unchanged, even where a stand-in would now replace more than it did.
    """
    said = list(new.utterances)
    for position, old in zip(
        range(new.lead_in, len(said)), stored.utterances[stored.lead_in :], strict=False
    ):
        said[position] = said[position].model_copy(update={"text": old.text})
    return new.replace(utterances=said)
