"""Several runs' drafts of the same dialogues, side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from annotate.workspace import runs as stored
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import Author
from qc.stats.closeness import TurnValues, turn_values_of
from schemas.dialogue import Dialogue
from schemas.errors import InputError, Notice
from schemas.scheme import Scheme


@dataclass(frozen=True)
class DraftedDialogue:
    """One dialogue with each run's values, in the order in which the runs were named."""

    dialogue: Dialogue
    turns: list[int]
    """The turns for which every run has a pre-tag."""
    tracks: list[dict[int, TurnValues]]
    """Each run's values by turn, including turns that it drafted only in part."""

    def at(self, turn: int) -> list[TurnValues]:
        return [track[turn] for track in self.tracks]


def named_runs(workspace: Workspace, names: Sequence[str]) -> list[Author]:
    """Return the runs with these names, or raise InputError unless they are two or more."""
    runs = [stored.find_run(workspace, n) for n in ([names] if isinstance(names, str) else names)]
    if len(runs) < 2 or len({run.id for run in runs}) < len(runs):
        raise InputError("Name two or more runs, each once. `annotate status` lists the runs.")
    return runs


def drafted_by_all(
    workspace: Workspace, scheme: Scheme, runs: Sequence[Author], warnings: list[Notice]
) -> Iterator[DraftedDialogue]:
    """Yield a scheme's dialogues that have turns which all the runs drafted.

    The turns that only some of them drafted are counted in a notice, which is added to `warnings`.
    """
    names = (name for run in runs for name in stored.dialogues_of(workspace, run.id, scheme.name))
    left_out = 0
    for name in dict.fromkeys(names):
        drafted = [stored.drafted_turns(workspace, name, run.id) for run in runs]
        shared = frozenset.intersection(*drafted)
        left_out += len(frozenset.union(*drafted) - shared)
        if shared:
            dialogue = get_dialogue(workspace, name)
            tracks = (stored.run_track(workspace, name, run.id) for run in runs)
            views = [turn_values_of(scheme, dialogue, track) for track in tracks]
            yield DraftedDialogue(dialogue, sorted(shared), views)
    if left_out:
        reason = f"turns left out, because not every run drafted them: {left_out:,}"
        warnings.append(Notice(scheme.name, reason))


def no_shared_turn() -> InputError:
    """Return the error for runs that have drafted no turn in common."""
    return InputError(
        "No turn has a draft from all of these runs. Draft the same dialogues with each, for "
        "instance with the same --limit or --ids."
    )
