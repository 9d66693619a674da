"""`exports experience`: writing the accepted persuasion turns that TTBYS retrieves as examples."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from annotate.pretag.summarize_command import BUILT_IN_SUMMARISER
from annotate.pretag.taggers.summaries import summarize_by_rule
from annotate.privacy.speakers import number_names_in
from annotate.workspace.named_ids import Ids
from annotate.workspace.summaries import summaries_by, summarisers
from exports.papers import fitting
from exports.parquet import HISTORY, TEXTS, Row, SplitWriter
from exports.result import ExportResult
from exports.selection import Published, Selection
from exports.steps import exporting
from exports.vectors import load_embedder, public_name, write_vectors
from guidelines.builtin import BELIEFS, PERSUASION
from schemas.errors import InputError
from schemas.experience import Experience
from schemas.identity import spell_split

_FEW = 0.25
"""The largest share of turns that may lack a summary from the default summariser.

Above it the export stops, since that summariser was only tried out or has not finished.
"""
_TYPES = {"turn": pa.int32(), "history": HISTORY, "desire": pa.int8(), "next_strategy": TEXTS}
_COLUMNS = {name: _TYPES.get(name, pa.string()) for name in Experience.model_fields}


def export_experience(
    folder: str | Path,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    ids: Ids | None = None,
    split: str = "train",
    summariser: str | None = None,
    embed: str | None = None,
) -> ExportResult:
    """Write the experience base: each accepted persuasion turn, with its summary and next strategy.

    Args:
        folder: A new or empty folder, or an earlier export of this kind to replace.
        workspace: The workspace's folder.
        scheme: The scheme to export, if several are versions of the persuasion scheme.
        ids: Export only these dialogues, given as ids or a file of ids.
        split: The split whose turns to take.
        summariser: Whose summaries to use. By default it is the summariser that wrote last, or else
            the built-in rules.
        embed: A sentence-transformers model whose vectors are stored too.
    """
    split = spell_split(split)
    embedder = load_embedder(embed) if embed else None
    with exporting("experience", folder, workspace, scheme, ids, split, whole_turns=True) as export:
        selection, result, opened = export.selection, export.result, export.selection.workspace
        pairs, notes = fitting(selection.schemes, [PERSUASION], "an experience base")
        chosen = _choose(summarisers(opened), summariser)
        with SplitWriter(export.folder, _COLUMNS) as writer:
            for published in (p for declared, _ in pairs for p in selection.dialogues(declared)):
                writer.add(split, _experiences(selection, published, chosen))
        lacking = selection.left_out["no_summary"]
        if not summariser and lacking > _FEW * (lacking + writer.rows.get(split, 0)):
            raise InputError(
                f"{lacking:,} turns have no summary by {chosen}, which wrote last. Finish "
                "`annotate summarize`, or choose with --summariser: that name, or builtin."
            )
        result.count("default", split, writer.rows.get(split, 0))
        result.notes += [f"The summaries are by {chosen}.", *notes]
        export.manifest.update(split=split, rows=result.rows, summariser=chosen)
        if embed and embedder and result.rows:
            files = write_vectors(export.folder, split, embedder)
            export.manifest["vectors"] = {"model": public_name(embed), "files": files}
    return result


def _choose(stored: Sequence[str], wanted: str | None) -> str:
    known = dict.fromkeys([*stored, BUILT_IN_SUMMARISER])
    chosen = next((name for name in known if name.startswith(wanted or "")), None)
    if chosen is None:
        raise InputError(f"There is no summariser {wanted!r}. Choose {', '.join(known)}.")
    return chosen


def _experiences(selection: Selection, published: Published, summariser: str) -> Iterator[Row]:
    dialogue, track = published.dialogue, published.track
    summaries = summaries_by(selection.workspace, published.stored.id, summariser)
    if summariser == BUILT_IN_SUMMARISER and track.keys() - summaries.keys():
        summaries = summarize_by_rule(dialogue)
    states = BELIEFS.states(dialogue, track)
    said = [{"speaker": one.speaker, "text": one.text} for one in dialogue.utterances]
    for number, values in sorted(track.items()):
        if number not in summaries:
            selection.left_out["no_summary"] += 1
            continue
        turn = dialogue.turn(number)
        summary = number_names_in(summaries[number], published.stored)
        selection.gate.add_texts(dialogue.id, [summary])
        experience = Experience(
            id=f"{dialogue.id}#{number}",
            dialogue_id=dialogue.id,
            turn=number,
            twin_group=dialogue.group,
            split=published.split,
            background=dialogue.background,
            history=(),
            persuader=turn.opening.text,
            persuadee=turn.reply.text,
            summary=summary,
            desire=values.get("desire"),
            belief=None if values.get("beliefs") is None else states[number].text,
            next_strategy=tuple(track.get(number + 1, {}).get("strategy") or ()),
            source=published.sources[number],
        )
        yield experience.model_dump() | {"history": said[: len(turn.history)]}
