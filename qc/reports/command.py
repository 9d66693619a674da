"""Making a report from a workspace or from a ratings table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from annotate.cli.console import DEFAULT_WORKSPACE, command_for
from annotate.workspace.database import open_workspace
from qc.reports.advice import table_steps, workspace_steps
from qc.reports.anonymity import shared_turns
from qc.reports.conclusions import conclusions, summary_of
from qc.reports.contents import Gate, Report, ReportBasis
from qc.reports.files import Outputs
from qc.reports.listed_turns import ListedTurn
from qc.reports.methods import methods_paragraph
from schemas.errors import InputError

_ReportWithTurns = tuple[Report, Callable[[], list[ListedTurn]]]
"""A report, paired with a function that lists the turns behind its figures."""


def report(
    table: Any = None,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    round_name: str | None = None,
    categories: Sequence[object] | None = None,
    ordered: bool = False,
    raters: Sequence[str] | None = None,
    sheet: str | None = None,
    layout: str | None = None,
    columns: Mapping[str, str] | None = None,
    sets: str | None = None,
    exclude: Sequence[str] = (),
    anonymous: bool = False,
    epsilon: float = 0.1,
    min_ac1: float | None = None,
    html: str | Path | None = None,
    tables: str | Path | None = None,
    disagreements: str | Path | None = None,
) -> Report:
    """Say how far the labels can be trusted: a workspace's, or those of a ratings `table`.

    The folder of tables holds only what may be shared: figures, label names and numbered
    annotators. With `anonymous`, so do the result and the other files. Without it they are private.

    Args:
        table: A ratings table, as a path or a DataFrame. Without one, the workspace is reported on.
        workspace: The workspace's folder.
        scheme: Report on this scheme only.
        round_name: Report on this round of the workspace only.
        categories: All of a table's possible labels. Numbers among them form a scale.
        ordered: Judge the words in `categories` as a scale in that order, so that near misses
            count. Without it, their order does not change the verdict.
        raters: Read only these annotators of a table.
        sheet: The sheet to read, if the table is a workbook.
        layout: The table's layout, such as `long` or `wide`. By default it is detected.
        columns: The role of a table's columns by their names, such as `{"Clip": "item"}`.
        sets: The mark that separates several labels in one cell, or `none`.
        exclude: The annotators whose work is left out.
        anonymous: Number the annotators, and leave out comments, ids and dialogue text.
        epsilon: The model's head start, from 0 to 1, in the alternative annotator test.
        min_ac1: The AC1 that each field and annotator must reach for `gate.passed` to be true.
        html: A file to write the whole report to, as one page.
        tables: A folder to write the tables to, as CSV, Markdown and LaTeX.
        disagreements: A CSV file to write every answer to on which annotators differ.

    Example:
        >>> import pandas as pd
        >>> import qc
        >>> ana, ben = ["yes", "no"] * 20, ["no", "no"] + ["yes", "no"] * 19
        >>> result = qc.report(pd.DataFrame({"item": range(40), "ana": ana, "ben": ben}))
        >>> round(result.fields["label"].percent.value, 3)
        0.975
        >>> result.judged
        {'label': 'reliable'}
    """
    exclude = [exclude] if isinstance(exclude, str) else exclude
    if not 0 <= epsilon <= 1 or not -1 <= (min_ac1 or 0) <= 1:
        raise InputError("Give --epsilon from 0 to 1, and --min-ac1 from -1 to 1, like 0.6.")
    outputs = Outputs(*(Path(path) if path else None for path in (html, tables, disagreements)))
    outputs.check()
    if table is not None:
        if round_name:
            raise InputError("--round is for a workspace, not for a table.")
        if ordered and not categories:
            raise InputError("--ordered needs the order. Add it, as in --categories low,mid,high.")
        from qc.ratings.frames import read_ratings
        from qc.reports.table_report import measure_table, with_every_coefficient

        def read_table(anonymous: bool) -> _ReportWithTurns:
            read = read_ratings(
                table,
                categories,
                raters,
                sheet,
                layout,
                columns,
                sets,
                exclude=exclude,
                anonymous=anonymous,
            )
            source = Path(table).name if isinstance(table, str | Path) else "a DataFrame"
            basis = measure_table(
                "a table" if anonymous else source, read, len({*exclude}), ordered=ordered
            )
            steps = partial(table_steps, exclude=exclude, anonymous=anonymous)
            made, turns = _finish(basis, min_ac1, steps, anonymous)
            return with_every_coefficient(made, read), turns

        return _make_and_write(read_table, anonymous, outputs)
    if categories or ordered or raters or sheet or layout or columns or sets:
        raise InputError(
            "--categories, --ordered, --raters, --sheet, --layout, --column and --sets are for a "
            "table. Name one."
        )
    from qc.reports.workspace_report import ReportOptions, measure_workspace

    with open_workspace(workspace) as opened, opened.transaction(write=False):

        def read_workspace(anonymous: bool) -> _ReportWithTurns:
            folder = DEFAULT_WORKSPACE if anonymous else Path(workspace)

            def command(words: str, *arguments: object) -> str:
                return f"`{command_for(words, folder, *arguments)}`"

            chosen = ReportOptions(scheme, round_name, exclude, anonymous, epsilon)
            steps = partial(workspace_steps, command=command, exclude=exclude, anonymous=anonymous)
            return _finish(measure_workspace(opened, chosen), min_ac1, steps, anonymous)

        return _make_and_write(read_workspace, anonymous, outputs)


def _make_and_write(
    read: Callable[[bool], _ReportWithTurns], anonymous: bool, outputs: Outputs
) -> Report:
    """Make the report with `read`, write the files that were asked for, and return it.

    The folder of tables is always made from an anonymous report.
    """
    made, turns = read(anonymous)
    contents = outputs.page_files(made, turns)
    if outputs.tables:
        shared, shared_listing = (made, turns) if anonymous else read(True)
        contents |= outputs.table_files(shared, shared_listing)
    return replace(outputs.write(made, contents), verdict=[*map(str, made.verdict)])


def _finish(
    basis: ReportBasis,
    min_ac1: float | None,
    steps: Callable[[ReportBasis], list[str]],
    anonymous: bool,
) -> _ReportWithTurns:
    """Add the conclusions, the advice, the methods and the `--min-ac1` result to a report's
    figures.
    """
    made = replace(
        basis.report,
        private=not anonymous,
        judged={name: reason.judged for name, reason in basis.reasons.items()},
        flagged=list(dict.fromkeys(flag.annotator for flag in basis.report.flags)),
        gate=None if min_ac1 is None else _gate(basis, min_ac1),
    )
    basis = replace(basis, report=made)
    lines = conclusions(basis)
    made = replace(
        made,
        verdict=lines,
        summary=summary_of(basis),
        next_steps=steps(basis),
        methods=methods_paragraph(made),
    )

    @cache
    def turns() -> list[ListedTurn]:
        if anonymous:
            return list(shared_turns(basis.turns(), of_table=made.layout != "workspace"))
        return list(basis.turns())

    return made, turns


def _gate(basis: ReportBasis, bar: float) -> Gate:
    """Check whether every field and annotator reaches the AC1 that `--min-ac1` asks for.

    A scale is checked by its alpha. Sentences that nobody drafted have no AC1, and are not checked.
    """
    made, gated = basis.report, {}
    for name, found in made.fields.items():
        field_figures = basis.field_figures.get(name)
        if not (field_figures and field_figures.sentences and "word_overlap" in found.wording):
            gated[name] = found.shown(
                None if field_figures and field_figures.scale else "gwet_ac1"
            ).value
    if not made.fields and made.comparisons:
        gated = {
            name: each.shown("gwet_ac1").value
            for name, each in made.comparisons[-1].agreement.items()
        }
    fields = {name: value for name, value in gated.items() if value is None or value < bar}
    annotators: dict[str, dict[str, float]] = {}
    for name, each in made.with_others.items():
        for annotator, own in each.items():
            if own.value is not None and own.value < bar:
                annotators.setdefault(annotator, {})[name] = own.value
    return Gate(bar, bool(gated) and not fields and not annotators, fields, annotators)
