"""The options and printed output of `annotate calibrate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    command_for,
    counted,
    emit,
    print_notices,
    say,
)
from annotate.cli.pretag import NameOption, OutOption
from annotate.cli.terminal_table import print_table

if TYPE_CHECKING:
    from annotate.pretag.calibrate_command import CalibrateResult


def calibrate(
    run: Annotated[
        str,
        typer.Argument(
            metavar="RUN", help="The run to improve: its name, or the start of its name."
        ),
    ],
    name: NameOption = None,
    out: OutOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Improve a model's drafts by learning from the accepted labels, and save them as a new run.

    No model is asked again, so this costs nothing.
    """
    from annotate.pretag import calibrate_command

    def render(result: "CalibrateResult") -> None:
        _print_fields(result)
        for note in result.notes:
            say(note, "dim")
        say(
            f"Run {result.run} has calibrated pre-tags for {counted(result.turns, 'turn')} in "
            f"{counted(result.dialogues, 'dialogue')}."
        )
        if out:
            say(f"Wrote {out}.")
        say(f"Next: {command_for('qc score', workspace, result.run, result.source)}", "bold")

    result = calibrate_command.calibrate(
        run, workspace=workspace, scheme=scheme, name=name, out=out
    )
    print_notices("Warning", result.warnings)
    emit(result, as_json, render)


def _print_fields(result: "CalibrateResult") -> None:
    from annotate.output.tables import Table

    rows = [
        (name if source == "model" else "", source, score, "kept" if source == found.kept else "")
        for name, found in result.fields.items()
        for source in ("model", "tagger", "combined", "constant")
        if (score := getattr(found, source))
    ]
    notes = [
        f"{name}: {found.metric} over {counted(found.turns, 'turn')} of "
        f"{counted(found.dialogues, 'dialogue')}."
        for name, found in result.fields.items()
    ]
    title = f"Run {result.source} in cross-validation by dialogue, with 95% intervals"
    print_table(Table("calibration", title, ("Field", "Drafts", "Score", ""), rows, notes))
