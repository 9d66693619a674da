"""The check that stops `infer` from sending personal details to a model on another machine."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from annotate.output.files import replacing
from annotate.privacy.detect import REGIONS, checked_regions
from annotate.privacy.gate import Gate, PersonalDetailsError, PrivacyChoices
from schemas.dialogue import Dialogue
from schemas.errors import InputError

KEPT_FILE = "kept-details.json"
"""The file in the run folder that holds hashes of the personal details the user chose to send."""
_REMEDY = (
    "To replace them: `annotate import` the dialogues, run `annotate redact`, and export them.\n"
    "To keep them: add --keep-details, which this --run-dir remembers."
)


@dataclass
class QuotedTexts:
    """The dialogues and texts that a command may quote in prompts.

    They are searched for personal details before a model on another machine is opened.
    """

    dialogues: list[Dialogue] = field(default_factory=list)
    texts: list[tuple[str, str]] = field(default_factory=list)
    """The labels, summaries and responses that may be sent, each as (dialogue id, text)."""

    def check(
        self, destination: str, run_dir: Path, *, countries: str | None, keep: bool, dry_run: bool
    ) -> list[str]:
        """Raise PersonalDetailsError if the text has personal details that the user has not
        allowed.

        Otherwise return notes for the user. `keep` allows all details that are found, and remembers
        that. A dry run sends nothing, so it returns the error as a note.
        """
        path = run_dir / KEPT_FILE
        kept = _read_kept(path)
        regions = checked_regions(countries.split(",")) if countries else REGIONS
        gate = Gate(PrivacyChoices(regions, kept))
        for dialogue in self.dialogues:
            gate.add(dialogue)
        for name, text in dict.fromkeys(self.texts):
            gate.add_texts(name, [text])
        if keep:
            if gate.stopping and not dry_run:
                _write_kept(path, kept | {one.detail.mark for one in gate.stopping})
            return gate.notes()
        try:
            gate.check(f"Nothing can be sent to {destination}", _REMEDY)
        except PersonalDetailsError as stop:
            if not dry_run:
                raise
            return [str(stop), *gate.notes()]
        return gate.notes()


def _read_kept(path: Path) -> frozenset[str]:
    try:
        return frozenset(json.loads(path.read_bytes()) if path.exists() else ())
    except (ValueError, TypeError):
        raise InputError(f"{path} cannot be read. Delete it, and choose again.") from None


def _write_kept(path: Path, marks: Iterable[str]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(sorted(marks)), encoding="ascii")
