"""`qc audit`."""

from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    counted,
    emit,
    say,
)

if TYPE_CHECKING:
    from qc.audits import Audit


def audit(
    labels: Annotated[
        str,
        typer.Option(
            metavar="WHICH",
            help="Whose labels to check: accepted, annotators or pretags. `best` takes the first "
            "of these that a turn has.",
        ),
    ] = "best",
    tagger: Annotated[
        bool,
        typer.Option(help="Whether to also list accepted labels that the built-in tagger doubts."),
    ] = True,
    show: Annotated[
        int, typer.Option(metavar="N", min=0, help="How many cases to list for each rule.")
    ] = 5,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the labels that break a guideline rule. Nothing is changed."""
    from qc import audits

    def render(result: "Audit") -> None:
        found = {rule: turns for rule, turns in result.findings.items() if turns}
        broken = f"{counted(len(found), 'rule')} with findings" if found else "no findings"
        say(f"Audited {counted(result.turns, 'turn')}: {broken}.", "bold")
        for rule, turns in found.items():
            cases = [case for case in result.cases if case.rule == rule]
            say(f"\n{rule}: {counted(len(cases), 'case')} in {counted(turns, 'turn')}", "bold")
            for case in cases[:show]:
                say(f"  {case.dialogue_id}, turn {case.turn} ({case.labels}): {case.detail}")
            if len(cases) > show:
                more = counted(len(cases) - show, "more case")
                say(f"  ... and {more}; --show N or --json lists them.", "dim")
        for note in result.notes:
            say(f"\n{note}", "dim")

    emit(
        audits.audit(workspace=workspace, scheme=scheme, labels=labels, tagger=tagger),
        as_json,
        render,
    )
