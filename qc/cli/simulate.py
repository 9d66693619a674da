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
            "--workspace", "-w", metavar="DIR", help="A scratch workspace: this cannot be undone."
        ),
    ],
    limit: Annotated[
        int, typer.Option(metavar="DIALOGUES", help="At most this many of each scheme.")
    ] = 100,
    sway: Annotated[
        float, typer.Option(metavar="SHARE", help="How often a field is left as drafted, unread.")
    ] = 0.3,
    faulty: Annotated[
        bool, typer.Option(help="Include a noisy annotator and a rubber-stamper.")
    ] = True,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed, the same study.")] = 0,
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
