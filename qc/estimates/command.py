"""`qc.estimate`, which estimates from the pre-tags and checks in a workspace or table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import schemes_present
from annotate.workspace.labels import authors
from annotate.workspace.runs import find_run, runs_of
from qc.estimates.evidence import CorpusEvidence
from qc.estimates.figures import estimates_of
from qc.estimates.results import Estimates
from qc.estimates.sample import candidate_labels
from qc.estimates.table_evidence import table_evidence
from qc.estimates.workspace_evidence import scheme_evidence
from qc.study.answers import annotator_names
from schemas.errors import InputError, Notice


def estimate(
    table: Any = None,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    run: str | None = None,
    vouch: Sequence[str] = (),
    exclude: Sequence[str] = (),
    by: str | None = None,
    plan: float | None = None,
    categories: Sequence[object] | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    sets: str | None = None,
) -> Estimates:
    """Estimate each label's share of turns, and each scale's mean, over a whole corpus.

    A model's labels for all dialogues are corrected by people's labels for a random blind sample.

    Args:
        table: A path or DataFrame to use in place of a workspace. It has a row for each turn, and
            the columns `dialogue`, `predicted` and `checked`, which is empty where nobody checked.
            It may have `field`, and `chance` if the dialogues' chances of being drawn differed.
        workspace: The workspace's folder.
        scheme: The one scheme to estimate for. By default all in the workspace are used.
        run: The name of the model run whose pre-tags to use.
        vouch: Rounds or imported authors whose labels you declare to be a random blind sample.
        exclude: The names of annotators to leave out.
        by: A column of the dialogues, such as their condition, whose groups are compared.
        plan: A wanted width of the intervals, as a share of the scale: 0.06 is 3 points either way.
            The result then says how many more dialogues to check.
        categories: All labels of a table's scale, in order.
        sheet: The sheet to read, if a workbook has several tables.
        columns: The role of a table's column, by its title, such as `{"gpt": "predicted"}`.
        sets: The mark between several labels in one cell, or "none" to keep each cell whole.

    Example:
        >>> import pandas as pd
        >>> import qc
        >>> turns = pd.DataFrame({"dialogue": range(120), "predicted": ["yes", "no"] * 60})
        >>> turns["checked"] = turns["predicted"].where(turns["dialogue"] % 3 == 0)
        >>> round(qc.estimate(turns).fields["label"]["yes"].value, 2)
        0.5
    """
    if plan is not None and not 0 < plan < 1:
        raise InputError("Give --plan as a width from 0 to 1. For 3 points either way, it is 0.06.")
    if table is not None:
        if run or vouch or exclude:
            raise InputError("--run, --vouch and --exclude are for a workspace, not for a table.")
        evidence = table_evidence(
            table, by=by, categories=categories, sheet=sheet, columns=columns, sets=sets
        )
        return estimates_of([evidence], by, plan)
    if categories or sheet or columns or sets:
        raise InputError("--categories, --sheet, --column and --sets are for a table. Name one.")
    vouch = [vouch] if isinstance(vouch, str) else vouch
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        found = _of_workspace(opened, scheme, run, vouch, exclude, by)
    usable = [each for each in found.values() if isinstance(each, CorpusEvidence)]
    lacking = {name: each for name, each in found.items() if isinstance(each, Estimates)}
    left_out = [notice for each in lacking.values() for notice in each.left_out]
    if not usable:
        lines = [each.why or "" for each in lacking.values()] or ["There are no dialogues yet."]
        lines += [f"Left out: {notice.record}: {notice.reason}." for notice in left_out]
        if left_out:
            lines.append("If one of those is a random blind sample, add --vouch and its name.")
        raise InputError("\n".join(lines))
    made = estimates_of(usable, by, plan)
    missing = [Notice(name, (each.why or "").rstrip(".")) for name, each in lacking.items()]
    return replace(made, left_out=made.left_out + left_out, warnings=made.warnings + missing)


def _of_workspace(
    workspace: Workspace,
    only: str | None,
    run: str | None,
    vouch: Sequence[str],
    exclude: Sequence[str],
    by: str | None,
) -> dict[str, CorpusEvidence | Estimates]:
    """Return each scheme's data for estimating, or empty estimates that say why it has none."""
    unwanted = authors(workspace, "annotator").keys() - annotator_names(workspace, exclude).keys()
    schemes, named = schemes_present(workspace, only), find_run(workspace, run) if run else None
    if named and not (schemes := [s for s in schemes if named in runs_of(workspace, s.name)]):
        raise InputError(f"The run {named.name} has no pre-tags{f' for {only}' if only else ''}.")
    work = {scheme.name: candidate_labels(workspace, scheme, unwanted) for scheme in schemes}
    names = sorted({source for own in work.values() for source in own})
    # An import's author goes by `import:NAME`, or by the name alone where that is clear.
    short = {source.casefold().removeprefix("import:"): source for source in names}
    sources = short | {source.casefold(): source for source in names}
    if unknown := [name for name in vouch if name.casefold() not in sources]:
        raise InputError(
            f"No round or imported author called {unknown[0]!r} has labels to vouch for. There "
            f"are: {', '.join(names) or 'none'}."
        )
    vouched = {sources[name.casefold()] for name in vouch}
    return {
        scheme.name: scheme_evidence(
            workspace, scheme, work[scheme.name], run=named, vouch=vouched, by=by
        )
        for scheme in schemes
    }
