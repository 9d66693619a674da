"""`qc simulate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    JsonOption,
    SchemeOption,
    command_for,
    counted,
    emit,
    say,
)

if TYPE_CHECKING:
    from qc.simulation.study import Simulated


def simulate(
    workspace: Annotated[
        Path,
        typer.Option(
            "--workspace",
            "-w",
            metavar="DIR",
            help="A scratch workspace that has drafts. The simulated work cannot be taken out "
            "again.",
        ),
    ],
    limit: Annotated[
        int, typer.Option(metavar="DIALOGUES", help="The most dialogues to label in each scheme.")
    ] = 100,
    sway: Annotated[
        float,
        typer.Option(
            metavar="SHARE",
            help="The chance, from 0 to 1, that an annotator keeps a drafted value without "
            "reading it.",
        ),
    ] = 0.3,
    faulty: Annotated[
        bool,
        typer.Option(
            help="Whether to include one careless annotator, and one who submits drafts unread."
        ),
    ] = True,
    seed: Annotated[
        int,
        typer.Option(
            metavar="N", help="The seed of the random choices. The same seed gives the same study."
        ),
    ] = 0,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fill a scratch workspace with simulated annotators' work, to try out the report."""
    from qc.simulation import study

    def render(result: "Simulated") -> None:
        say(f"Simulated {counted(result.answers, 'answer')} by {', '.join(result.annotators)}.")
        for name, effect in result.planted_anchoring.items():
            say(f"Planted in {name}: an anchoring effect of {effect * 100:.0f} points.")
        say(f"Next: {command_for('qc report', workspace)}", "bold")

    result = study.simulate(
        workspace=workspace, scheme=scheme, limit=limit, sway=sway, faulty=faulty, seed=seed
    )
    emit(result, as_json, render)
