"""`exports native`: the layouts of ToM-BPD and MENTOS, which the papers' own code reads."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from annotate.corpora.corpus import EXTRA_KEY
from annotate.workspace.named_ids import Ids
from exports.papers import fitting
from exports.result import ExportResult
from exports.selection import Published
from exports.steps import exporting
from guidelines.builtin import BELIEFS, PERSUASION, SUPPORT
from schemas.dialogue import Utterance
from schemas.emotion_text import format_emotions
from schemas.identity import SPLITS
from schemas.scheme import Scheme

_MENTOS_SPLITS = {"train": "train", "validation": "dev", "test": "test"}


def export_native(
    folder: str | Path,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    ids: Ids | None = None,
) -> ExportResult:
    """Write the accepted labels in the file layouts of the ToM-BPD and MENTOS papers.

    Importing the files gives the same labels back. A scheme is exported if its roles, fields and
    options fit one of the two layouts.

    Args:
        folder: A new or empty folder, or an earlier export of this kind to replace.
        workspace: The workspace's folder.
        scheme: Export only this scheme.
        ids: Export only these dialogues, given as ids or a file of ids.
    """
    with exporting(
        "native", folder, workspace, scheme, ids, whole_turns=True, with_runs=True
    ) as export:
        selection, result = export.selection, export.result

        def counted(declared: Scheme) -> Iterator[Published]:
            for published in selection.dialogues(declared):
                result.count(declared.name, published.split, len(published.track))
                yield published

        pairs, notes = fitting(selection.schemes, (PERSUASION, SUPPORT), "the papers' layouts")
        for declared, paper in pairs:
            result.notes += _WRITERS[paper.name](export.folder, counted(declared))
        result.notes += notes
    return result


def _extra(published: Published) -> dict[str, str]:
    origins = {source.partition(":")[0] for source in published.sources.values()}
    origin = origins.pop() if len(origins) == 1 else "unknown"
    return {"id": published.dialogue.id, "split": published.split, "origin": origin}


def _write_tom_bpd(folder: Path, dialogues: Iterable[Published]) -> list[str]:
    """Write the dialogues to ToM_BPD.json, and return notes for the user.

    The test split comes first, because the paper's code splits the list by position.
    """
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
        "The paper's code takes the first 100.",
        "Every `intention` is empty, as in the published file. Run the paper's code at commit "
        "ff46123, which then uses the background. At 76c864b it skips such turns, and predicts no "
        "strategy.",
    ]


def _tom_bpd_entry(published: Published) -> dict[str, Any]:
    dialogue, track = published.dialogue, published.track
    states, said = BELIEFS.states(dialogue, track), []
    for turn in dialogue.turns[: max(track)]:
        notes: tuple[dict[str, Any], ...] = ({}, {})
        if values := track.get(turn.number):
            belief = "" if values.get("beliefs") is None else states[turn.number].text
            # The release writes its strategies in sentence case, but for this one.
            names = [
                n if n == "Giving Examples" else n.capitalize()
                for n in values.get("strategy") or ()
            ]
            extra = {"belief": belief, "beliefs": values.get("beliefs")}
            reply = {
                "desire": values.get("desire"),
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
    """Write the dialogues as MENTOS's JSON Lines, with a file for each split.

    Each file is written under two names: the release's, and the one that its training script opens.
    """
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
                        "Belief": values.get("belief") or "",
                        "Emotion": format_emotions(values.get("emotion") or {}),
                        "Intent": values.get("intent") or "",
                    },
                    "conversation": said[: 2 * turn],
                    EXTRA_KEY: _extra(published) | {"background": dialogue.background},
                }
                files[split].write(json.dumps(row) + "\n")
            numbers[split] += 1
    for split in numbers:
        shutil.copyfile(folder / f"MENTOS_{split}.jsonl", folder / f"{split}.jsonl")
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
