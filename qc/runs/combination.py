"""`qc combine`: storing the vote of several runs as a new run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotate.pretag.run_identity import check_name
from annotate.workspace import runs as stored
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import schemes_present
from annotate.workspace.labels import Author, AuthorDetails, ensure_author
from qc.runs.drafts import drafted_by_all, named_runs, no_shared_turn
from qc.runs.vote import vote
from schemas.errors import InputError, Notice
from schemas.hashing import digest
from schemas.results import short_repr


@dataclass
class CombineResult:
    """The result of `combine_runs`: the new run's name and size."""

    run: str
    sources: list[str]
    """The names of the runs that voted."""
    dialogues: int = 0
    turns: int = 0
    disagreements: int = 0
    """At how many turns the runs differ in a field that is not free text."""
    warnings: list[Notice] = field(default_factory=list)

    __repr__ = short_repr


def combine_runs(
    runs: Sequence[str],
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    name: str | None = None,
) -> CombineResult:
    """Store the vote of several runs as a new run, for the turns that all of them drafted.

    Options and scores are voted on. Sentences, beliefs, links and fields that are tied by `after`
    come from the run that is closest to the others. A value's confidence is how close the runs are
    to it on average, so that a correction round with `uncertain_first` begins where they differ.
    No accepted label is needed or read.

    Args:
        runs: The names of two or more runs, or the start of each. The first wins a tie.
        workspace: The workspace's folder.
        scheme: Combine the drafts of this scheme only.
        name: A name for the new run. By default it is `vote-` and a hash.
    """
    check_name(name)
    with open_workspace(workspace) as opened, opened.exclusive("pretag"):
        found = named_runs(opened, runs)
        result = CombineResult("", [run.name for run in found])
        with opened.transaction(write=False):
            voted = [
                (one.dialogue, frozenset(one.turns), vote(each, one))
                for each in schemes_present(opened, scheme)
                for one in drafted_by_all(opened, each, found, result.warnings)
            ]
        if not voted:
            raise no_shared_turn()
        made = [digest([one.id, [vars(draft) for draft in drafts]]) for one, _, drafts in voted]
        identity = digest([result.sources, made], 8)
        with opened.transaction():
            details = _details(found, identity)
            new = ensure_author(opened, name or f"vote-{identity}", "run", "model", details)
            if new.details.get("combination") != identity:
                raise InputError(
                    f"The name {name} is taken. With other runs or more drafts, this is another "
                    "run, and needs another --name."
                )
            for dialogue, turns, drafts in voted:
                stored.store_drafts(opened, dialogue, new.id, drafts, turns)
            for each in dict.fromkeys(dialogue.scheme for dialogue, _, _ in voted):
                stored.start_run(opened, new, each)
    result.run, result.dialogues = new.name, len(voted)
    result.turns = sum(len(turns) for _, turns, _ in voted)
    result.disagreements = sum(
        min(draft.confidence.values(), default=1) < 1 for _, _, drafts in voted for draft in drafts
    )
    return result


def _details(runs: Sequence[Author], identity: str) -> AuthorDetails:
    """Return what is recorded of a vote: its runs, their models, and what they learned from."""
    # A model's path may name a person, so only its last part is kept.
    models = (run.details.get("model", "unknown").rpartition("/")[2] for run in runs)
    details: AuthorDetails = {
        "model": f"a vote of {', '.join(dict.fromkeys(models))}",
        "combined_from": [run.name for run in runs],
        "combination": identity,
    }
    # Of an imported run nobody knows what it learned from, and then neither of the vote.
    if all("learned_turns" in run.details and "calibrated_from" not in run.details for run in runs):
        details["learned_turns"] = max(run.details["learned_turns"] for run in runs)
    return details
