"""The record of how an adapter was trained, and the checks that it is used accordingly."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from annotate.llm.connect import IN_PROCESS
from infer.support.cases import opening_hash
from schemas.dialogue import Dialogue
from schemas.errors import InputError

RECORD = "training.json"


def read_record(folder: Path) -> dict[str, Any] | None:
    """Return the training record in an adapter's folder, or None if there is no valid one.

    Its `run` holds the settings, `learned_from` the training dialogues' hashes, and `result` the
    outcome.
    """
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and {"run", "learned_from"} <= record.keys() else None


def check_reasoner(
    model: str, method: str, history: int | None, scored: Sequence[Dialogue] = ()
) -> list[str]:
    """Check that an adapter trained by tomkit suits this use, and return any warnings.

    It raises InputError if the adapter is unfinished, was trained for another method, or was
    trained on a dialogue in `scored`. A different `history` gives only a warning. Any other model
    passes.
    """
    folder = Path(model.removeprefix(IN_PROCESS)).expanduser()
    if not model.startswith(IN_PROCESS) or not (record := read_record(folder)):
        return []
    if "result" not in record:
        raise InputError(f"{folder} has not finished training. Run `infer train support` again.")
    if (trained := record["run"]["knowledge"]) != method:
        raise InputError(f"{folder} was trained for {trained}. Use --knowledge {trained}={model}.")
    learned = set(record["learned_from"])
    if seen := [dialogue.id for dialogue in scored if opening_hash(dialogue) in learned]:
        raise InputError(
            f"{folder} was trained on {seen[0]} or its twin ({len(seen):,} such dialogues), so "
            "its scores there would mislead. Score it on the test split of its own dataset."
        )
    if (shown := record["run"]["history"]) != history:
        used = "without --history" if shown is None else f"with --history {shown}"
        return [f"{folder} was trained {used}, unlike this run."]
    return []
