"""`exports experience`: the base from which TTBYS retrieves."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from annotate.pretag.summaries import summarize_by_rule
from annotate.summarizing import BUILT_IN_SUMMARISER
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.summaries import summaries_by, summarisers
from exports.card import write_short_card
from exports.folder import writing_export
from exports.parquet import HISTORY, TEXTS, SplitWriter
from exports.result import ExportResult
from exports.selection import Published, Selection
from exports.vectors import load_embedder, write_vectors
from schemas.errors import InputError
from schemas.experience import Experience
from schemas.identity import spell_split
from schemas.persuasion import PERSUASION

_FEW = 0.25
"""If a larger share lacks a summary, the summariser was only tried out, or is not done."""
_TYPES = {"turn": pa.int32(), "history": HISTORY, "desire": pa.int8(), "next_strategy": TEXTS}
_COLUMNS = {name: _TYPES.get(name, pa.string()) for name in Experience.model_fields}


def export_experience(
    folder: str | Path,
    *,
    workspace: str | Path = "workspace",
    split: str = "train",
    summariser: str | None = None,
    embed: str | None = None,
) -> ExportResult:
    """Write one experience for each accepted persuasion turn of a split.

    All summaries come from one `summariser`, by default the one that wrote last, or else the
    built-in rules. `embed` names a sentence-transformers model whose vectors are stored too.
    """
    result, split = ExportResult(Path(folder)), spell_split(split)
    embedder = load_embedder(embed) if embed else None
    manifest: dict[str, Any] = {}
    with (
        open_workspace(workspace) as opened,
        opened.exclusive("export"),
        opened.transaction(write=False),
        writing_export(result.path, "experience", manifest) as new,
    ):
        selection, corpora = Selection(opened, split=split), set()
        chosen = _choose(summarisers(opened), summariser)
        with SplitWriter(new, _COLUMNS) as writer:
            for published in selection.dialogues(PERSUASION):
                found = _experiences(opened, published, chosen, selection.left_out)
                writer.add(split, (experience.model_dump() for experience in found))
                corpora.add(published.dialogue.corpus)
        lacking = selection.left_out["no_summary"]
        if not summariser and lacking > _FEW * (lacking + writer.rows.get(split, 0)):
            raise InputError(
                f"{lacking:,} turns have no summary by {chosen}, which wrote last. Finish "
                "`annotate summarize`, or choose with --summariser: that name, or builtin."
            )
        if not writer.rows:
            raise selection.nothing_to_export()
        result.rows, result.splits = writer.rows[split], {"default": writer.rows}
        result.left_out = dict(sorted(selection.left_out.items()))
        result.notes.append(f"The summaries are by {chosen}.")
        manifest.update(split=split, rows=result.rows, summariser=chosen, left_out=result.left_out)
        if embedder:
            manifest["vectors"] = {"model": embed, "files": write_vectors(new, split, embedder)}
        write_short_card(new, "experience", opened, result, corpora)
    return result


def _choose(stored: Sequence[str], wanted: str | None) -> str:
    known = dict.fromkeys([*stored, BUILT_IN_SUMMARISER])
    chosen = next((name for name in known if name.startswith(wanted or "")), None)
    if chosen is None:
        raise InputError(f"There is no summariser {wanted!r}. Choose {', '.join(known)}.")
    return chosen


def _experiences(
    workspace: Workspace, published: Published, summariser: str, left_out: Counter[str]
) -> Iterator[Experience]:
    dialogue, track = published.dialogue, published.track
    summaries = summaries_by(workspace, dialogue.id, summariser)
    if summariser == BUILT_IN_SUMMARISER and track.keys() - summaries.keys():
        summaries = summarize_by_rule(dialogue)
    states = PERSUASION.states(dialogue, track)
    for number, values in sorted(track.items()):
        if number not in summaries:
            left_out["no_summary"] += 1
            continue
        turn = dialogue.turn(number)
        yield Experience(
            id=f"{dialogue.id}#{number}",
            dialogue_id=dialogue.id,
            turn=number,
            twin_group=dialogue.group,
            split=published.split,
            background=dialogue.background,
            history=turn.history,
            persuader=turn.opening.text,
            persuadee=turn.reply.text,
            summary=summaries[number],
            desire=values["desire"],
            belief=None if values["beliefs"] is None else states[number].text,
            next_strategy=tuple(track.get(number + 1, {}).get("strategy") or ()),
            source=published.sources[number],
        )
