"""Making a report from a workspace or from a ratings table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotate.atomic import check_target
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import schemes_present
from qc.reporting.contents import Gate, Report, SchemeReport
from qc.reporting.methods import methods_paragraph
from qc.reporting.record import read_record
from qc.reporting.verdict import next_steps, verdict
from qc.stats.agreement import measure
from qc.stats.raters import ac1_with_others, pairs_of
from qc.study.anchoring import anchoring
from qc.study.annotators import Annotator, describe_annotators
from qc.study.checks import load_checks
from qc.study.comparison_rounds import comparison_rounds
from qc.study.dataset import describe_dataset
from qc.study.disagreements import common_mix_ups, worst_turns
from qc.study.fields import Measured, headline_of, measure_fields
from qc.study.flags import flag_annotators
from qc.study.judgements import BLIND, PREFILLED, Study, annotator_names, is_simulated, load_study
from qc.study.rating_rounds import rating_rounds
from qc.study.replacement import replacement
from schemas.errors import InputError, Notice


def report(
    table: Any = None,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    categories: Sequence[object] | None = None,
    raters: Sequence[str] | None = None,
    sheet: str | None = None,
    exclude: Sequence[str] = (),
    anonymous: bool = False,
    epsilon: float = 0.1,
    min_ac1: float | None = None,
    html: str | Path | None = None,
    tables: str | Path | None = None,
) -> Report:
    """Say how far the labels can be trusted: a workspace's, or those of a ratings `table`.

    `table` is a path or a DataFrame, read as `agreement` reads it with `categories`, `raters` and
    `sheet`. For a workspace, `exclude` leaves annotators out and `epsilon` is the head start that
    the model gets in the alternative annotator test. `anonymous` numbers the annotators.
    `html` names a page to write, and `tables` a folder for CSV, Markdown and LaTeX.
    """
    if not 0 <= epsilon <= 1 or not -1 <= (min_ac1 or 0) <= 1:
        raise InputError("Give --epsilon from 0 to 1, and --min-ac1 from -1 to 1, like 0.6.")
    if html:
        check_target(html, ".html", ".htm")
    if table is not None:
        if exclude:
            raise InputError("--exclude is for a workspace. For a table, use --raters.")
        made = _of_table(table, categories, raters, sheet, anonymous)
    elif categories or raters or sheet:
        raise InputError("--categories, --raters and --sheet are for a table. Name one.")
    else:
        with open_workspace(workspace) as opened, opened.transaction(write=False):
            made = _of_workspace(opened, scheme, exclude, anonymous, epsilon)
    if min_ac1 is not None:
        made = replace(made, gate=_gate(made, min_ac1))
    steps = next_steps(made, Path(workspace), exclude, anonymous)
    made = replace(made, verdict=verdict(made), next_steps=steps, methods=methods_paragraph(made))
    files = []
    if html:
        from qc.reporting.page import write_page

        files.append(write_page(made, Path(html)))
    if tables:
        from qc.reporting.formats import write_tables

        files += write_tables(made, Path(tables))
    return replace(made, files=[str(path) for path in files])


def _of_table(
    table: Any,
    categories: Sequence[object] | None,
    raters: Sequence[str] | None,
    sheet: str | None,
    anonymous: bool,
) -> Report:
    from qc.tables.frames import table_ratings

    layout, fields, warnings = table_ratings(table, categories, raters, sheet)
    if anonymous:
        everyone = sorted({name for ratings in fields.values() for name in ratings.raters})
        names = {name: f"annotator-{number}" for number, name in enumerate(everyone, 1)}
        fields = {
            k: replace(r, raters=tuple(map(names.__getitem__, r.raters))) for k, r in fields.items()
        }
    source = Path(table).name if isinstance(table, str | Path) else "a DataFrame"
    measured = {name: Measured(measure(ratings), ratings) for name, ratings in fields.items()}
    return replace(_with_fields(source, layout, measured), warnings=warnings)


def _with_fields(source: str, layout: str, measured: Mapping[str, Measured]) -> Report:
    counted = {n: m.ratings for n, m in measured.items() if m.agreement.gwet_ac1.value is not None}
    return Report(
        source=source,
        layout=layout,
        fields={name: each.agreement for name, each in measured.items()},
        pairs={name: pairs_of(ratings) for name, ratings in counted.items()},
        with_others={name: ac1_with_others(ratings) for name, ratings in counted.items()},
    )


def _of_workspace(
    workspace: Workspace, only: str | None, exclude: Sequence[str], anonymous: bool, epsilon: float
) -> Report:
    names = annotator_names(workspace, exclude, anonymous=anonymous)
    headlines: dict[str, Measured] = {}
    schemes, annotators, ratings, warnings = {}, [], [], []
    for scheme in schemes_present(workspace, only):
        study, checks = load_study(workspace, scheme, names), load_checks(workspace, scheme, names)
        people = flag_annotators(study, checks, describe_annotators(workspace, study, checks))
        annotators += people
        measured = measure_fields(study)
        headlines |= {name: headline_of(works) for name, works in measured.items()}
        schemes[scheme.name] = _of_scheme(workspace, study, measured, people, epsilon)
        if len(versions := schemes[scheme.name].record.guideline_versions) > 1:
            reason = f"its labels were made under {len(versions)} versions of the guidelines"
            warnings.append(Notice(scheme.name, reason))
        rounds = rating_rounds(workspace, scheme, names)
        ratings += [summary for summary, _ in rounds]
        for summary, coded in rounds[-1:]:
            for each in summary.criteria:
                taken = each.key in {*headlines, *(field.name for field in scheme.fields)}
                key = f"{scheme.name} rating {each.key}" if taken else each.key
                headlines[key] = Measured(each.agreement, coded[each.key])
    return replace(
        _with_fields(workspace.folder.resolve().name, "workspace", headlines),
        simulated=is_simulated(workspace),
        annotators=annotators,
        excluded=len(annotator_names(workspace)) - len(names),
        schemes=schemes,
        ratings=ratings,
        comparisons=comparison_rounds(workspace, only, names),
        warnings=warnings,
    )


def _of_scheme(
    workspace: Workspace,
    study: Study,
    measured: Mapping[str, Mapping[str, Measured]],
    people: Sequence[Annotator],
    epsilon: float,
) -> SchemeReport:
    stampers = {person.name for person in people if "rubber_stamping" in person.flags}
    # Poor annotators are easy for a model to beat, and their slips say nothing of a definition.
    sound = study.without(stampers | {person.name for person in people if "noisy" in person.flags})
    return SchemeReport(
        record=read_record(workspace, study),
        blind={name: m[BLIND].agreement for name, m in measured.items() if BLIND in m},
        prefilled={name: m[PREFILLED].agreement for name, m in measured.items() if PREFILLED in m},
        anchoring=anchoring(study),
        anchoring_without_flagged=anchoring(study.without(stampers)) if stampers else None,
        replacement=replacement(sound, epsilon),
        mix_ups=common_mix_ups(sound if sound.meetings else study),
        disagreements=worst_turns(workspace, study),
        dataset=describe_dataset(workspace, study.scheme),
    )


def _gate(made: Report, bar: float) -> Gate:
    """Sentences that were only written blind have no AC1 by their nature, and are let pass."""
    gated = {n: f.gwet_ac1.value for n, f in made.fields.items() if "word_overlap" not in f.wording}
    if not made.fields and made.comparisons:
        gated = {name: each.gwet_ac1.value for name, each in made.comparisons[-1].agreement.items()}
    fields = {name: value for name, value in gated.items() if value is None or value < bar}
    annotators: dict[str, dict[str, float]] = {}
    for name, each in made.with_others.items():
        for annotator, own in each.items():
            if own.value is not None and own.value < bar:
                annotators.setdefault(annotator, {})[name] = own.value
    return Gate(bar, bool(gated) and not fields and not annotators, fields, annotators)
