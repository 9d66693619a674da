"""`infer predict support` and `infer respond`: the supporter's states and replies for each turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from annotate.llm.protocol import CallFailedError
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.row_files import check_out, write_rows
from infer.session import Session, StageProgress, Usage, no_progress
from infer.support.cases import TurnChoice, select_cases
from infer.support.generator import answer_all, turn_columns
from infer.support.knowledge import FILE, NONE, Knowledge, KnowledgeSource, parse_source
from infer.support.methods import MENTOS
from infer.support.sentences import as_sentences
from schemas.errors import InputError, Notice
from schemas.hashing import digest
from schemas.results import short_repr


@dataclass
class Generated(Usage):
    """The result of `predict_states` or `respond`: the rows, the file they are in, and the cost."""

    file: Path
    source: str
    dialogues: int
    turns: int
    failed: int
    weights: list[str]
    skipped: list[Notice]
    rows: list[dict[str, Any]]
    """The generated rows, one for each turn, as they were written to the output file."""

    __repr__ = short_repr


def predict_states(
    dialogues: str | Path,
    model: str,
    *,
    history: int | None = None,
    out: str | Path | None = None,
    access: ModelAccess | None = None,
    guidelines: str | Path | None = None,
    progress: StageProgress = no_progress,
    **choice: Unpack[TurnChoice],
) -> Generated:
    """Predict the supporter's Belief, Emotion and Intent before each reply, and save the rows.

    It covers every turn from the second on, and a closing message that nobody has answered.

    Args:
        dialogues: An exported dataset, a corpus file or a table of dialogues.
        model: The reasoner: `hf:` and the folder of a trained adapter, `hf:ID`, or a server's
            model.
        history: The most earlier turns that a prompt shows, or None for all.
        out: The JSON Lines file for the rows. By default it is in the run folder.
        access: The server, the cost cap, and the run folder that holds the cache and results.
        guidelines: A folder of guidelines and prompts to use in place of the built-in ones.
        progress: Called with the stage's name, the number of items done and the total.
        **choice: Which dialogues to read: `split` (by default `test`), `limit` (the first so many),
            and `speakers` and `columns`, which map a table's own names to tomkit's. `per_scenario`
            dialogues (by default 10, and 0 for all) are drawn with `seed` from each scenario of a
            corpus that has scenarios.
    """
    chosen = select_cases(dialogues, unanswered=True, **choice)
    session = Session(access or ModelAccess(), progress)
    source = KnowledgeSource(MENTOS.name, model)
    knowledge = Knowledge(session, chosen, history, Guidelines(guidelines))
    knowledge.check(source, scored=False)
    path = _output_path(knowledge, "states", [model], out, dialogues)
    rows = [
        turn_columns(case) | state_columns(states) | {"reasoner": session.weights[model]}
        for case, states in zip(chosen.cases, knowledge.states(source), strict=True)
    ]
    return _save_result(knowledge, path, rows)


def respond(
    dialogues: str | Path,
    model: str,
    *,
    knowledge: str = NONE,
    name: str | None = None,
    keep_long: bool = False,
    history: int | None = None,
    out: str | Path | None = None,
    access: ModelAccess | None = None,
    guidelines: str | Path | None = None,
    progress: StageProgress = no_progress,
    **choice: Unpack[TurnChoice],
) -> Generated:
    """Have a model write the supporter's reply to each turn, and save the rows.

    Args:
        dialogues: An exported dataset, a corpus file or a table of dialogues.
        model: The model that writes the replies: `hf:ID`, or a server's model.
        knowledge: The source of the sentences about each turn that the model is given: `none`,
            `mentos=MODEL`, `mentos-no-belief=MODEL` (or `-emotion`, `-intent`), `sibyl=MODEL`,
            `comet`, `dialect`, `doctor` or `file=PATH`.
        name: The rows' `system`. By default it names the model and the source of knowledge.
        keep_long: Whether to keep a reply of over 30 words whole.
        history: The most earlier turns that a prompt shows, or None for all.
        out: The JSON Lines file for the rows. By default it is in the run folder.
        access: The server, the cost cap, and the run folder that holds the cache and results.
        guidelines: A folder of guidelines and prompts to use in place of the built-in ones.
        progress: Called with the stage's name, the number of items done and the total.
        **choice: Which dialogues to read: `split` (by default `test`), `limit` (the first so many),
            and `speakers` and `columns`, which map a table's own names to tomkit's. `per_scenario`
            dialogues (by default 10, and 0 for all) are drawn with `seed` from each scenario of a
            corpus that has scenarios.
    """
    source = parse_source(knowledge)
    chosen = select_cases(dialogues, unanswered=True, **choice)
    session = Session(access or ModelAccess(), progress)
    known = Knowledge(session, chosen, history, Guidelines(guidelines))
    known.check(source, scored=False)
    session.access.check(model)
    inputs = [dialogues, source.origin] if source.kind == FILE else [dialogues]
    path = _output_path(known, "responses", [model, knowledge, keep_long], out, *inputs)
    [system] = answer_all(known, model, [source], keep_long)
    return _save_result(known, path, [row | {"system": name or system.name} for row in system.rows])


def state_columns(states: dict[str, Any] | CallFailedError) -> dict[str, Any]:
    """Return the output columns for a turn's predicted states, or for the failure to
    predict them.
    """
    if isinstance(states, CallFailedError):
        names = [step.name for step in MENTOS.steps]
        return dict.fromkeys([*names, "knowledge"]) | {"error": str(states)}
    return states | {"knowledge": as_sentences(states), "error": None}


def one_source(reasoner: str | None, knowledge: str | None) -> str:
    """Return the knowledge source that `--reasoner` or `--knowledge` names, refusing both at once.

    `--reasoner M` is short for `--knowledge mentos=M`.
    """
    if reasoner and knowledge:
        raise InputError("Give --reasoner or --knowledge, not both.")
    return f"{MENTOS.name}={reasoner}" if reasoner else knowledge or NONE


def _output_path(
    knowledge: Knowledge,
    kind: str,
    settings: Sequence[object],
    out: str | Path | None,
    *inputs: str | Path,
) -> Path:
    """Return the checked output path: the user's, or else one named by a hash of the settings."""
    name = digest([knowledge.selection.description, knowledge.history, *settings], 8)
    path = Path(out or knowledge.session.access.run_dir / f"{kind}-{name}.jsonl")
    return check_out(path, *inputs)


def _save_result(knowledge: Knowledge, path: Path, rows: list[dict[str, Any]]) -> Generated:
    """Write the rows to their file, and return the command's result."""
    session, chosen = knowledge.session, knowledge.selection
    session.access.end_dry_run()
    write_rows(path, rows)
    return Generated(
        path,
        chosen.description,
        len(chosen.dialogues),
        len(rows),
        sum(row["error"] is not None for row in rows),
        list(session.weights.values()),
        chosen.skipped,
        rows,
        **session.usage(),
    )
