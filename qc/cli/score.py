"""`qc score`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    emit,
    print_notices,
)
from qc.cli.printing import print_table

if TYPE_CHECKING:
    from qc.scoring import Scores

_CONFUSIONS_SHOWN = 3


def score(
    run: Annotated[
        str | None, typer.Argument(metavar="[RUN]", help="By default each scheme's newest.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="RUN", help="Compare with this run, turn by turn.")
    ] = None,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="Only this split.")] = None,
    uncorrected: Annotated[
        bool, typer.Option("--uncorrected", help="Leave out labels corrected from these runs.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a run's pre-tags against the accepted labels."""
    from qc import scoring

    result = scoring.score(
        workspace=workspace,
        scheme=scheme,
        run=run,
        against=against,
        split=split,
        uncorrected=uncorrected,
    )
    print_notices("Warning", result.warnings)
    emit(result, as_json, _render)


def _render(result: "Scores") -> None:
    from qc.reporting.tables import Cell, Table

    fields = result.fields.items()

    def show(title: str, columns: str, rows: Sequence[Sequence[Cell]], *notes: str) -> None:
        if rows:
            print_table(Table("", title, columns.split(","), rows, notes))

    show(
        f"Run {', '.join(dict.fromkeys(f.run for _, f in fields))} against the accepted labels",
        "Field,Turns,Score,Constant,Gain",
        [(name, f.turns, f.score, f.baseline.value, f.gain) for name, f in fields],
        "; ".join(f"{name}: {f.metric}" for name, f in fields) + ".",
        "Constant: the best answer that is the same at every turn. Brackets are 95% intervals.",
    )
    show(
        "Macro-F1, which weighs rare labels equally",
        "Field,Run,Constant",
        [(name, f.macro_f1, f.baseline_macro_f1) for name, f in fields if f.macro_f1],
    )
    show(
        "Commonest confusions",
        "Field,Accepted,Drafted,Turns",
        [(name, *c.values()) for name, f in fields for c in f.confusions[:_CONFUSIONS_SHOWN]],
    )
    stated = [(name, f.calibration) for name, f in fields if f.calibration]
    show(
        "Calibration",
        "Field,Mean confidence,Wholly right,Turns",
        [(n, b["confidence"], b["right"], int(b["turns"])) for n, c in stated for b in c.bins],
        *(
            f"{n}: expected error {c.expected_error:.3f}, Brier score {c.brier:.3f}."
            for n, c in stated
        ),
    )
    rivals = [(name, f.against) for name, f in fields if f.against]
    show(
        f"Against run {rivals[0][1].run}, on the turns that both drafted" if rivals else "",
        "Field,Turns,Its score,Our lead",
        [(name, rival.turns, rival.score, rival.difference) for name, rival in rivals],
    )
