"""The folder that an adapter is trained in, which never overwrites another run's work."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from infer.row_files import write_json
from infer.support.adapter.record import RECORD, read_record
from infer.support.cases import SupportTurn, opening_hash
from schemas.errors import InputError

_ADAPTER_FILES = ("adapter_model.safetensors", "adapter_config.json")
_RUNNING, _TURN = ".running.lock", ".turn.lock"


class AdapterFolder:
    """An adapter's output folder, locked so that only one training command uses it at a time.

    That command may be several processes under `accelerate launch`.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self.checkpoints = path / "checkpoints"
        self._running = FileLock(path / _RUNNING, blocking=False)

    def __enter__(self) -> Self:
        visible = [p for p in self._path.glob("*") if not p.name.startswith(".")]
        if visible and not read_record(self._path):
            raise InputError(
                f"{self._path} is not empty, and is no training run. Name another --out."
            )
        self._path.mkdir(parents=True, exist_ok=True)
        try:
            if os.environ.get("RANK", "0") == "0":
                self._running.acquire()
        except Timeout:
            raise InputError(f"Another command is training in {self._path}. Wait for it.") from None
        return self

    def __exit__(self, *error: object) -> None:
        held = self._running.is_locked
        self._running.release()
        # Remove the lock files once training has finished, since the folder may be published.
        if held and "result" in (read_record(self._path) or {}):
            for name in (_RUNNING, _TURN):
                (self._path / name).unlink(missing_ok=True)

    def setup_lock(self) -> FileLock:
        """Return a lock that lets one training process at a time do the set-up.

        Only the first then pays the teacher model, and the others find its work.
        """
        return FileLock(self._path / _TURN)

    def claim(self, run: dict[str, Any], train: Sequence[SupportTurn]) -> dict[str, Any]:
        """Return the folder's training record if it is of this run, or else write a new record.

        It raises InputError if the folder holds progress from a run with other settings.
        """
        record = read_record(self._path)
        changed = [key for key in run if record["run"].get(key) != run[key]] if record else []
        if record and not changed:
            return record
        if record and ("result" in record or any(self.checkpoints.glob("checkpoint-*"))):
            raise InputError(
                f"{self._path} holds a run with other {', '.join(changed)}. "
                "Repeat its command to resume it, or name another --out."
            )
        shutil.rmtree(self.checkpoints, ignore_errors=True)
        dialogues = {case.dialogue.id: case.dialogue for case in train}.values()
        record = {"run": run, "learned_from": sorted(map(opening_hash, dialogues))}
        write_json(self._path / RECORD, record)
        return record

    def finish(self, best: Path, record: dict[str, Any]) -> None:
        """Copy the best checkpoint into the folder, save the record, and delete the checkpoints.

        If it is interrupted before the record is saved, the next run just repeats this step.
        """
        for name in _ADAPTER_FILES:
            shutil.copyfile(best / name, self._path / name)
        write_json(self._path / RECORD, record)
        shutil.rmtree(self.checkpoints)
