"""The sources of knowledge: sentences about a turn that a generator is given before it replies."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotate.input.files import as_text, decode, json_records, read_bytes
from annotate.llm.connect import IN_PROCESS
from annotate.llm.protocol import CallFailedError
from guidelines.loader import Guidelines
from infer.session import Session
from infer.support.adapter.record import check_reasoner
from infer.support.cases import ChosenTurns, Context
from infer.support.checkpoints import find_checkpoint, run_checkpoint
from infer.support.methods import CHAINS, MENTOS
from infer.support.published_reasoners import PUBLISHED
from infer.support.reasoner import reason
from infer.support.sentences import as_sentences
from schemas.dialogue import Values
from schemas.errors import InputError

NONE, FILE = "none", "file"
ABLATIONS = {f"{MENTOS.name}-no-{step.name}": step.name for step in MENTOS.steps}
"""The name of each MENTOS ablation, mapped to the state that it hides from the generator."""


@dataclass(frozen=True)
class KnowledgeSource:
    """Where a generator's knowledge about a turn comes from: a method and model, a file,
    or none.
    """

    kind: str
    origin: str = ""
    """The name of the model, or the path of the file, that supplies the knowledge."""
    without: str | None = None
    """The state that an ablation hides from the generator, if any. The reasoner still infers it."""

    @property
    def title(self) -> str:
        if self.kind in CHAINS:
            title = CHAINS[self.kind].title
        elif self.kind in PUBLISHED:
            title = PUBLISHED[self.kind].title
        else:
            title = "No knowledge" if self.kind == NONE else "File"
        return f"{title} without {self.without}" if self.without else title


def parse_source(text: str) -> KnowledgeSource:
    """Parse a `--knowledge` value, `KIND` or `KIND=MODEL`, or raise InputError."""
    kind, _, origin = (part.strip() for part in text.partition("="))
    kind = kind.casefold()
    if kind == NONE and not origin:
        return KnowledgeSource(NONE)
    if kind in PUBLISHED:
        return KnowledgeSource(
            kind, IN_PROCESS + (origin.removeprefix(IN_PROCESS) or PUBLISHED[kind].checkpoint)
        )
    if kind in ABLATIONS and origin:
        return KnowledgeSource(MENTOS.name, origin, ABLATIONS[kind])
    if kind in (*CHAINS, FILE) and origin:
        return KnowledgeSource(kind, origin)
    choices = [NONE, *(f"{name}=MODEL" for name in (*CHAINS, *ABLATIONS)), *PUBLISHED]
    raise InputError(f"--knowledge takes {', '.join(choices)} or {FILE}=PATH, not {text!r}.")


@dataclass
class Knowledge:
    """Supplies each source's knowledge sentences for the chosen turns, running each model once."""

    session: Session
    selection: ChosenTurns
    history: int | None
    guidelines: Guidelines
    _inferred: dict[tuple[str, str], list[Values | CallFailedError]] = field(default_factory=dict)
    _written: dict[KnowledgeSource, list[list[str]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.session.access.will_send(self.selection.dialogues)

    @property
    def contexts(self) -> list[Context]:
        return [context.recent(self.history) for context in self.selection.contexts]

    def check(self, source: KnowledgeSource, scored: bool) -> None:
        """Raise InputError if a source of knowledge cannot be used, before any model is run.

        With `scored`, a reasoner that was trained on the chosen dialogues is refused too.
        """
        if source.kind == FILE:
            known = zip(self.selection.contexts, self.sentences(source), strict=True)
            self.session.access.will_send(
                texts=(
                    (c.dialogue_id, text)
                    for c, own in known
                    if isinstance(own, list)
                    for text in own
                )
            )
        elif source.kind != NONE:
            dialogues = self.selection.dialogues if scored else ()
            for note in check_reasoner(source.origin, source.kind, self.history, dialogues):
                self.session.note(note)
            if source.kind in PUBLISHED:
                find_checkpoint(source.origin)
            else:
                self.session.access.check(source.origin)

    def states(self, source: KnowledgeSource) -> list[Values | CallFailedError]:
        """Return what a source's reasoner infers for each turn, or the error if its call failed."""
        if (key := (source.kind, source.origin)) not in self._inferred:
            self._inferred[key] = reason(
                self.session, CHAINS[source.kind], source.origin, self.contexts, self.guidelines
            )
        return self._inferred[key]

    def sentences(self, source: KnowledgeSource) -> Sequence[list[str] | CallFailedError]:
        """Return a source's knowledge sentences for each turn, or the error if its call failed."""
        if source.kind == NONE:
            return [[] for _ in self.selection.cases]
        if source.kind in CHAINS:
            return [
                known
                if isinstance(known, CallFailedError)
                else as_sentences({k: v for k, v in known.items() if k != source.without})
                for known in self.states(source)
            ]
        if source not in self._written:
            self._written[source] = written = (
                _from_file(Path(source.origin), self.contexts)
                if source.kind == FILE
                else run_checkpoint(
                    self.session, PUBLISHED[source.kind], source.origin, self.contexts
                )
            )
            if silent := written.count([]):
                self.session.note(
                    f"{source.origin} gave no knowledge for {silent:,} of {len(written):,} turns."
                )
        return self._written[source]


def _from_file(path: Path, contexts: Sequence[Context]) -> list[list[str]]:
    """Read each turn's knowledge sentences from a JSON Lines file, which must cover every turn."""
    known: dict[tuple[str, str], list[str]] = {}
    for record, row in json_records(decode(read_bytes(path), str(path)), str(path)):
        if not isinstance(row, dict) or not {"dialogue_id", "turn", "knowledge"} <= row.keys():
            raise InputError(f"{record}: a row needs dialogue_id, turn and knowledge.")
        if (given := row["knowledge"]) is None:
            continue
        texts = given if isinstance(given, list) else [given]
        if not all(isinstance(text, str) for text in texts):
            raise InputError(f"{record}: knowledge must be a text, or a list of texts.")
        if (key := (as_text(row["dialogue_id"]), as_text(row["turn"]))) in known:
            raise InputError(f"{record}: {key[0]}, turn {key[1]} comes twice. Keep one.")
        known[key] = list(filter(None, map(as_text, texts)))
    if missing := [c for c in contexts if (c.dialogue_id, str(c.turn)) not in known]:
        raise InputError(
            f"{path} has no knowledge for {missing[0].name} ({len(missing):,} such turns). "
            "Add it, with [] where there is none."
        )
    return [known[context.dialogue_id, str(context.turn)] for context in contexts]
