"""`annotate import`: read files into a workspace, all of them or none."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotate.corpora.corpus import Corpus
from annotate.corpora.reading import read_corpus
from annotate.workspace import intake
from annotate.workspace.database import Workspace, open_workspace
from schemas.errors import InputError, Notice
from schemas.identity import spell_split
from schemas.registry import get_scheme

LABEL_USES = ("accept", "pretag", "ignore")


@dataclass(frozen=True)
class ImportResult:
    """The counts cover all that the files hold, whether or not the workspace had it already."""

    dialogues: int
    turns: int
    """Turns to label."""
    new: int
    extended: int
    """Known dialogues that the files continue."""
    labels: int
    findings: dict[str, int]
    """For each guideline rule, how many of the files' labels break it."""
    skipped: list[Notice]
    warnings: list[Notice]
    ids: list[str]


def import_files(
    files: Iterable[str | Path],
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    split: str | None = None,
    labels: str = "accept",
    corpus: str | None = None,
    speakers: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
) -> ImportResult:
    """Import dialogues. If a file cannot be read, raise InputError and change nothing.

    `labels` says what becomes of labels in the files: `accept`, `pretag` or `ignore`. `corpus`
    names the corpus, and `speakers` and `columns` map a table's own names to ours.
    """
    if labels not in LABEL_USES:
        raise InputError(f"--labels takes {', '.join(LABEL_USES)}, not {labels!r}.")
    split = spell_split(split) if split else None
    only = get_scheme(scheme).name if scheme else None
    corpora = [read_corpus(f, name=corpus, speakers=speakers, columns=columns) for f in files]
    if not any(only in (None, d.scheme) for read in corpora for d in read.dialogues):
        raise InputError(f"The files hold no {only or 'usable'} dialogue. Name other files.")
    with open_workspace(workspace, create=True) as opened, opened.transaction():
        return _store(opened, corpora, only, split, labels)


def _store(
    workspace: Workspace, corpora: Sequence[Corpus], only: str | None, split: str | None, use: str
) -> ImportResult:
    skipped = [notice for corpus in corpora for notice in corpus.skipped]
    warnings = [notice for corpus in corpora for notice in corpus.warnings]
    turns: dict[str, int] = {}
    outcomes: dict[str, str] = {}
    wanted: dict[str, str] = {}
    broken: set[tuple[str, int, str]] = set()
    labelled: set[tuple[str, int]] = set()
    # Of two files that label one dialogue the last counts, or each import would add both again.
    last = {example.dialogue.id: corpus for corpus in corpora for example in corpus.examples}
    for corpus in corpora:
        taken = set()
        for dialogue in corpus.dialogues:
            record = f"{corpus.file}, {dialogue.id}"
            if only not in (None, dialogue.scheme):
                skipped.append(Notice(record, f"it is a {dialogue.scheme} dialogue, not {only}"))
                continue
            try:
                outcome = intake.store_dialogue(workspace, dialogue)
            except intake.ConflictError as conflict:
                reason = (
                    f"the workspace has this id with {conflict}; to keep both, add --corpus NAME"
                )
                skipped.append(Notice(record, reason))
                continue
            taken.add(dialogue.id)
            if outcomes.get(dialogue.id, "known") == "known":
                outcomes[dialogue.id] = outcome
            count = len(get_scheme(dialogue.scheme).turns(dialogue))
            turns[dialogue.id] = max(count, turns.get(dialogue.id, 0))
            if named := split or dialogue.split:
                wanted.setdefault(dialogue.id, named)
        if taken:
            intake.record_source(workspace, corpus)
        examples = [e for e in corpus.examples if e.dialogue.id in taken and use != "ignore"]
        for example in examples:
            if (later := last[example.dialogue.id]).tracks[example.dialogue.id] != example.track:
                reason = f"its labels differ in {later.file}, whose labels count"
                warnings.append(Notice(f"{corpus.file}, {example.dialogue.id}", reason))
        examples = [example for example in examples if last[example.dialogue.id] is corpus]
        warnings += intake.store_labels(workspace, corpus, examples, accept=use == "accept")
        for example in examples:
            labelled.update((example.dialogue.id, turn) for turn in example.track)
            found = get_scheme(example.dialogue.scheme).findings(example.dialogue, example.track)
            broken.update((f.dialogue_id, f.turn, f.rule) for f in found)
    warnings += intake.settle_splits(workspace, wanted)
    counts = Counter(outcomes.values())
    return ImportResult(
        dialogues=len(turns),
        turns=sum(turns.values()),
        new=counts["new"],
        extended=counts["extended"],
        labels=len(labelled),
        findings=dict(sorted(Counter(rule for _, _, rule in broken).items())),
        skipped=skipped,
        warnings=warnings,
        ids=list(turns),
    )
