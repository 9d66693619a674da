"""Advice before paying for a model's run: whether it still needs a pilot or a calibration."""

from collections.abc import Sequence

from annotate.llm.settings import BUILTIN
from annotate.output.phrases import counted
from annotate.workspace import runs
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import schemes_present
from annotate.workspace.labels import Author
from schemas.scheme import Scheme

LARGE = 200
"""The number of turns from which a paid run should be tried in a small pilot first."""
_PILOT = 10
"""On how many dialogues with accepted labels a run must be tried to count as piloted."""


def run_advice(workspace: Workspace, scheme: str | None = None) -> list[str]:
    """Return the advice of `annotate status`: whether a pilot or a calibration is due."""
    advice: list[str] = []
    for one in schemes_present(workspace, scheme):
        known = runs.runs_of(workspace, one.name)
        bettered = {run.details.get("calibrated_from"): run for run in reversed(known)}
        advice += [
            f"Run {source}: calibration kept the built-in tagger for every choice and scale of "
            f"{one.name}, so paying for that model buys nothing but its free text."
            for source, run in bettered.items()
            if source and set(run.details["kept"][one.name].values()) == {"tagger"}
        ]
        paid = [run for run in known if run.details.get("model") != BUILTIN]
        turns = runs.turns_without_label(workspace, one.name, [run.id for run in paid])
        if tip := pilot_advice(workspace, one, paid, turns):
            advice.append(tip)
        elif paid and (source := runs.source_of(workspace, paid[0])) != paid[0]:
            drafted = runs.dialogues_of(workspace, source.id, one.name)
            calibrated = runs.dialogues_of(workspace, paid[0].id, one.name)
            if more := len(drafted) - len(calibrated):
                advice.append(
                    f"Run {source.name} has {counted(more, 'dialogue')} that are not calibrated. "
                    f"Run `annotate calibrate {source.name}` again."
                )
    return advice


def pilot_advice(
    workspace: Workspace, scheme: Scheme, tried: Sequence[Author], turns: int
) -> str | None:
    """Return advice to run a small pilot before paying a model for `turns` turns, or None.

    There is no advice if the job is small, or if one of the runs `tried` has had a pilot.
    """
    labelled = runs.accepted_counts(workspace, scheme.name)
    if turns < LARGE or any(
        len(labelled.keys() & runs.dialogues_of(workspace, run.id, scheme.name)) >= _PILOT
        for run in tried
    ):
        return None
    first = "" if len(labelled) >= _PILOT else "have about 40 dialogues labelled and accepted, "
    return (
        f"Before paying a model for {turns:,} {scheme.name} turns, run a small pilot: {first}"
        "draft with `annotate pretag --model MODEL --accepted --limit 40`, then see `qc score` and "
        "`annotate calibrate`. A model's drafts can be worse than the built-in tagger's."
    )
