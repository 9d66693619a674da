"""What an adapter's folder says about its training, and the checks that rest on it."""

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
    """`run` is what was asked for, `learned_from` the dialogues' hashes, `result` the outcome."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and {"run", "learned_from"} <= record.keys() else None


def check_reasoner(
    model: str, method: str, history: int | None, scored: Sequence[Dialogue] = ()
) -> list[str]:
    """Notes on using an adapter of ours unlike it was trained, or InputError if that misleads."""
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
