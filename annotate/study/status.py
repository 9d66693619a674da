"""`annotate status`: where the work stands, and which command comes next."""

from dataclasses import dataclass, field
from pathlib import Path

from annotate.llm.budget import Spending
from annotate.pretag.advice import run_advice
from annotate.rounds.progress import AnnotatorProgress, annotator_progress
from annotate.study.next_step import next_step
from annotate.study.reminders import Reminder, reminders
from annotate.workspace.counts import Counts
from annotate.workspace.database import DATABASE, Workspace, check_intact, open_workspace
from annotate.workspace.decisions import policy_of
from annotate.workspace.dialogues import schemes_present
from annotate.workspace.evidence import without_consent
from annotate.workspace.labels import authors
from annotate.workspace.model_costs import spending_by_account
from annotate.workspace.outcomes import changed_dialogues
from annotate.workspace.runs import current_run
from schemas.results import short_repr
from schemas.scheme import Scheme


@dataclass(frozen=True)
class RunStatus:
    name: str
    model: str
    turns: int
    failed: int
    """The number of turns for which one of the run's model calls failed or is still waiting."""
    current: bool


@dataclass(frozen=True)
class SchemeStatus:
    """The progress of one scheme: how many turns are pre-tagged, corrected and accepted.

    `dialogues`, `splits` and `discarded` count dialogues. The other numbers count turns.
    """

    dialogues: int
    splits: dict[str, int]
    discarded: int
    turns: int
    untouched: int
    """The number of turns with no pre-tag and no accepted label."""
    pretagged: int
    corrected: int
    accepted: int
    runs: list[RunStatus]
    version: int = 1
    disputed: int = 0
    waiting: dict[str, int] = field(default_factory=dict)
    """The number of turns with a field that cannot be accepted yet, by reason.

    The reasons are the keys of `schemas.consensus.outcome.WAITING`.
    """
    changed: list[str] = field(default_factory=list)
    """The ids of dialogues whose answers changed after `qc accept`, which must be run again."""
    lost_in_upgrade: dict[str, list[int]] = field(default_factory=dict)
    """The turns that stopped being accepted when the workspace was upgraded, by dialogue id.

    Their authors had changed or withdrawn those labels.
    """


@dataclass(frozen=True)
class Status:
    schemes: dict[str, SchemeStatus]
    annotators: list[AnnotatorProgress]
    spending: dict[str, Spending]
    """The tokens and money spent on models, by the name of the run or summariser."""
    next: str
    why: str
    advice: list[str] = field(default_factory=list)
    """Sentences of advice on the runs so far, to read before spending more on a model."""
    excluded: list[str] = field(default_factory=list)
    """The names of the annotators whom the lead has excluded, so that their labels do not count."""
    without_consent: list[str] = field(default_factory=list)
    """The names of the annotators who declined or withdrew consent, whose labels do not count."""
    reminders: list[Reminder] = field(default_factory=list)
    """What waits for the lead: annotators' questions, and dialogues that nobody is working on."""

    __repr__ = short_repr


def workspace_status(*, workspace: str | Path = "workspace", scheme: str | None = None) -> Status:
    """Return the progress of each scheme, run and annotator, and the command to run next.

    It reads every page of the database, and raises InputError if one is damaged.

    Args:
        workspace: The workspace's folder.
        scheme: Report only on this scheme.

    Example:
        >>> import annotate
        >>> _ = annotate.import_files(["examples/persuasion.csv"])
        >>> annotate.workspace_status().next
        'annotate pretag'
    """
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        check_intact(opened.db, opened.folder / DATABASE)
        present, known = schemes_present(opened, scheme), authors(opened)
        return Status(
            {one.name: _scheme(opened, one) for one in present},
            annotator_progress(opened, scheme),
            spending_by_account(opened),
            *next_step(opened, present),
            run_advice(opened, scheme),
            excluded=sorted(known[one].name for one in policy_of(opened).excluded),
            without_consent=sorted(known[one].name for one in without_consent(opened)),
            reminders=reminders(opened, scheme),
        )


def _scheme(workspace: Workspace, scheme: Scheme) -> SchemeStatus:
    counts, current = Counts(workspace, scheme.name), current_run(workspace, scheme.name)
    runs = [
        RunStatus(
            name=run.name,
            model=run.details.get("model", "from a file"),
            turns=counts.pretagged_by(run.id),
            failed=counts.failed_in(run.id),
            current=run == current,
        )
        for run in authors(workspace, "run").values()
    ]
    splits = counts.splits()
    return SchemeStatus(
        dialogues=sum(splits.values()),
        splits=splits,
        discarded=counts.discarded_dialogues(),
        turns=counts.turns(),
        untouched=counts.untouched(),
        pretagged=counts.labelled_by("run"),
        corrected=counts.labelled_by("annotator"),
        accepted=counts.accepted(),
        runs=[run for run in runs if run.turns or run.failed or run.current],
        version=scheme.version,
        disputed=counts.disputed(),
        waiting=counts.waiting(),
        changed=list(changed_dialogues(workspace, scheme.name)),
        lost_in_upgrade=counts.lost_in_upgrade(),
    )
