"""`exports native`: the layouts of ToM-BPD and MENTOS, which the papers' own code reads."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from annotate.corpora.corpus import EXTRA_KEY
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import schemes_present
from exports.card import write_short_card
from exports.folder import writing_export
from exports.result import ExportResult
from exports.selection import Published, Selection
from schemas.dialogue import Utterance
from schemas.emotion_text import format_emotions
from schemas.identity import SPLITS
from schemas.persuasion import PERSUASION
from schemas.support import SUPPORT

_MENTOS_SPLITS = {"train": "train", "validation": "dev", "test": "test"}


def export_native(
    folder: str | Path, *, workspace: str | Path = "workspace", scheme: str | None = None
) -> ExportResult:
    """Write the accepted labels. Importing the files gives the same labels back."""
    result, corpora = ExportResult(Path(folder)), set()
    manifest: dict[str, Any] = {}
    with (
        open_workspace(workspace) as opened,
        opened.exclusive("export"),
        opened.transaction(write=False),
        writing_export(result.path, "native", manifest) as new,
    ):
        selection = Selection(opened)
        for declared in schemes_present(opened, scheme):
            rows: Counter[str] = Counter()

            def counted(published: Published, rows: Counter[str] = rows) -> Published:
                rows[published.split] += len(published.track)
                corpora.add(published.dialogue.corpus)
                return published

            result.notes += _WRITERS[declared.name](
                new, map(counted, selection.dialogues(declared))
            )
            if rows:
                result.splits[declared.name] = {s: rows[s] for s in SPLITS if rows[s]}
                result.rows += rows.total()
        if not result.rows:
            raise selection.nothing_to_export()
        result.left_out = dict(sorted(selection.left_out.items()))
        manifest.update(splits=result.splits, left_out=result.left_out)
        write_short_card(new, "native", opened, result, corpora)
    return result


def _extra(published: Published) -> dict[str, str]:
    origins = {source.partition(":")[0] for source in published.sources.values()}
    origin = origins.pop() if len(origins) == 1 else "unknown"
    return {"id": published.dialogue.id, "split": published.split, "origin": origin}


def _write_tom_bpd(folder: Path, dialogues: Iterable[Published]) -> list[str]:
    """One list, with the test split first, because the paper's code splits it by position."""
    entries: dict[str, list[dict[str, Any]]] = {split: [] for split in reversed(SPLITS)}
    for published in dialogues:
        entries[published.split].append(_tom_bpd_entry(published))
    if not any(entries.values()):
        return []
    with (folder / "ToM_BPD.json").open("w", encoding="utf-8", newline="\n") as file:
        json.dump(
            [e for split in entries.values() for e in split], file, ensure_ascii=False, indent=1
        )
    return [
        f"In ToM_BPD.json the test split is the first {len(entries['test']):,} dialogues. "
        "The paper's code takes the first 100."
    ]


def _tom_bpd_entry(published: Published) -> dict[str, Any]:
    dialogue, track = published.dialogue, published.track
    states, said = PERSUASION.states(dialogue, track), []
    for turn in dialogue.turns[: max(track)]:
        notes: tuple[dict[str, Any], ...] = ({}, {})
        if values := track.get(turn.number):
            belief = "" if values["beliefs"] is None else states[turn.number].text
            # The release writes its strategies in sentence case, but for this one.
            names = [
                n if n == "Giving Examples" else n.capitalize() for n in values["strategy"] or ()
            ]
            extra = {"belief": belief, "beliefs": values["beliefs"]}
            reply = {
                "desire": values["desire"],
                "belief": belief,
                "intention": "",
                EXTRA_KEY: extra,
            }
            notes = ({"strategy": names}, reply)
        said += [
            {"speaker": utterance.speaker, "content": utterance.text, "annotation": note}
            for utterance, note in zip((turn.opening, turn.reply), notes, strict=True)
        ]
    return {"background": dialogue.background, "dialog": said, EXTRA_KEY: _extra(published)}


def _write_mentos(folder: Path, dialogues: Iterable[Published]) -> list[str]:
    numbers: Counter[str] = Counter()
    with ExitStack() as stack:
        files = {}
        for published in dialogues:
            dialogue, split = published.dialogue, _MENTOS_SPLITS[published.split]
            if split not in files:
                path = folder / f"MENTOS_{split}.jsonl"
                files[split] = stack.enter_context(path.open("w", encoding="utf-8", newline="\n"))
            said = [_mentos_utterance(u) for u in dialogue.utterances[dialogue.lead_in :]]
            for turn, values in sorted(published.track.items()):
                row = {
                    "data_idx": f"{split}_{numbers[split]}_{turn}",
                    "mental_state": {
                        "Belief": values["belief"] or "",
                        "Emotion": format_emotions(values["emotion"] or {}),
                        "Intent": values["intent"] or "",
                    },
                    "conversation": said[: 2 * turn],
                    EXTRA_KEY: _extra(published) | {"background": dialogue.background},
                }
                files[split].write(json.dumps(row) + "\n")
            numbers[split] += 1
    return []


def _mentos_utterance(utterance: Utterance) -> dict[str, Any]:
    item: dict[str, Any] = {"text": utterance.text, "speaker": utterance.speaker}
    if utterance.speaker == SUPPORT.roles[1]:
        names = [name.replace("of Feelings", "of feelings") for name in utterance.strategy]
        item |= {"strategy": names[0] if names else "", "all_strategy": names}
    return item


_WRITERS: dict[str, Callable[[Path, Iterable[Published]], list[str]]] = {
    PERSUASION.name: _write_tom_bpd,
    SUPPORT.name: _write_mentos,
}
