"""`qc grade`."""

from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    command_for,
    emit,
    say,
)

if TYPE_CHECKING:
    from qc.exams.command import Graded


def grade(
    round_name: Annotated[
        str | None, typer.Option("--round", metavar="NAME", help="Grade only this exam round.")
    ] = None,
    pass_mark: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="The mean score, from 0 to 1, that a candidate must exceed. [default: as last "
            "time, or 0.9]",
        ),
    ] = None,
    override: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME:QUESTION:FIELD=SCORE",
            help="Set the score of one answer yourself, from 0 to 1. May be repeated, and is "
            "remembered.",
        ),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Grade the exams, record who passed, and write each candidate a feedback sheet."""
    from qc.exams import command as exams

    def render(graded: "Graded") -> None:
        for c in graded.candidates:
            verdict = "passed" if c.passed else "did not pass"
            line = f"{c.annotator} {verdict} {c.round} ({c.scheme}) with {c.score:.1%}"
            say(line, "bold green" if c.passed else "bold yellow")
            scores = ", ".join(f"{name} {score:.1%}" for name, score in c.dimensions.items())
            say(f"  {scores}")
            say(f"  pass above {c.pass_mark:.1%}; a constant answer gets {c.constant_score:.1%}")
            say(f"  {c.feedback}", "dim")
        for notice in graded.unfinished:
            say(f"{notice.record} has not finished: {notice.reason}.")
        passed = ",".join(dict.fromkeys(c.annotator for c in graded.candidates if c.passed))
        if passed:
            command = command_for("annotate push correction", workspace, "--annotators", passed)
            say(f"Next: {command}", "bold")

    graded = exams.grade(
        workspace=workspace,
        scheme=scheme,
        round_name=round_name,
        pass_mark=pass_mark,
        overrides=override or (),
    )
    emit(graded, as_json, render)
