"""Computing the report's figures for a workspace, section by section."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from annotate.output.phrases import listed
from annotate.privacy.pseudonyms import SharedNames
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import field_keys, schemes_present
from annotate.workspace.labels import authors
from annotate.workspace.report_queries import round_names, round_tasks
from annotate.workspace.rounds import all_rounds
from qc.estimates.results import Estimates
from qc.estimates.workspace_evidence import scheme_estimates
from qc.reports.anonymity import shared_estimates, shared_study
from qc.reports.contents import ReportBasis, SchemeReport, report_with_fields
from qc.reports.listed_turns import ListedTurn
from qc.reports.sections.anchoring import anchoring
from qc.reports.sections.comparison_rounds import comparison_rounds
from qc.reports.sections.dataset import describe_dataset
from qc.reports.sections.disagreements import common_mix_ups, worst_turns
from qc.reports.sections.field_figures import CriterionScore, FieldFigures, figures_of
from qc.reports.sections.rating_rounds import RatingFigures, rating_rounds
from qc.reports.sections.replacement import replacement
from qc.reports.sections.study_design import read_design
from qc.reports.study_turns import StudyListing
from qc.screening.annotators import Annotator
from qc.screening.flags import FLAGS, STAMPING, Flag
from qc.screening.workspace_flags import screen_annotators
from qc.stats.measured_field import MeasuredField
from qc.study.answer_pairs import closeness_to_others
from qc.study.answers import (
    Study,
    annotator_names,
    describe_lapsed_answers,
    is_simulated,
    load_study,
)
from qc.study.field_agreement import Works, headline_of, measure_fields
from qc.study.stages import Stage, measure_stages, rounds_of, stage_reports
from qc.study.work_kinds import BLIND, IMPORTED, PREFILLED
from schemas.errors import InputError, Notice
from schemas.fields import Sentence
from schemas.scheme import Scheme


@dataclass(frozen=True)
class ReportOptions:
    """The user's options for a workspace's report, such as the round and whom to leave out."""

    scheme: str | None
    round: str | None
    exclude: Sequence[str]
    anonymous: bool
    epsilon: float


@dataclass
class _Gathered:
    """The parts of a workspace's report, collected while each scheme is measured in turn."""

    headlines: dict[str, MeasuredField] = field(default_factory=dict)
    field_figures: dict[str, FieldFigures] = field(default_factory=dict)
    schemes: dict[str, SchemeReport] = field(default_factory=dict)
    annotators: list[Annotator] = field(default_factory=list)
    at_odds: list[str] = field(default_factory=list)
    ratings: list[RatingFigures] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    listings: list[StudyListing] = field(default_factory=list)


def measure_workspace(workspace: Workspace, chosen: ReportOptions) -> ReportBasis:
    """Compute all the report's figures for the work in a workspace that the options select.

    The result's `turns` reads the workspace, so call it while that is still open.
    """
    if chosen.round and chosen.round not in (known := round_names(workspace, chosen.scheme)):
        raise InputError(f"There is no round {chosen.round}. Rounds: {', '.join(known) or 'none'}.")
    names = annotator_names(workspace, chosen.exclude, anonymous=chosen.anonymous)
    found, shared = _Gathered(), SharedNames(workspace) if chosen.anonymous else None
    for scheme in schemes_present(workspace, chosen.scheme):
        _add_scheme(found, workspace, scheme, names, chosen, shared)
    compared = comparison_rounds(workspace, chosen.scheme, names, chosen.round)
    if shared:
        compared = [replace(each, name=shared.round(each.name)) for each in compared]
    report = report_with_fields(
        found.headlines,
        source="a workspace" if shared else workspace.folder.resolve().name,
        layout="workspace",
        round=shared.round(chosen.round) if shared and chosen.round else chosen.round,
        simulated=is_simulated(workspace),
        annotators=found.annotators,
        flags=[
            Flag(person.name, person.scheme, kind, evidence)
            for person in found.annotators
            for kind, evidence in person.flags.items()
        ],
        mix_ups=[
            replace(pair, field=each.keys[pair.field])
            for each in found.schemes.values()
            for pair in each.mix_ups
        ],
        excluded=_count_left_out(workspace, names, chosen.round),
        schemes=found.schemes,
        ratings=[rating.summary for rating in found.ratings],
        comparisons=compared,
        warnings=found.warnings,
    )

    def turns() -> Iterator[ListedTurn]:
        return chain.from_iterable(listing.turns(workspace) for listing in found.listings)

    in_sheets = bool(authors(workspace, "annotator")) and not all_rounds(workspace)
    return ReportBasis(report, found.field_figures, sorted({*found.at_odds}), turns, in_sheets)


def _count_left_out(workspace: Workspace, names: Mapping[int, str], round_name: str | None) -> int:
    """Count the annotators who are not in `names`. Of one round, count only those who answered."""
    left_out = authors(workspace, "annotator").keys() - names.keys()
    rounds = [each for each in all_rounds(workspace) if each.name == round_name]
    if left_out and rounds:
        tasks = (task for each in rounds for task in round_tasks(workspace, each.id))
        left_out &= {task.annotator for task in tasks if task.value is not None}
    return len(left_out)


def _add_scheme(
    found: _Gathered,
    workspace: Workspace,
    scheme: Scheme,
    names: Mapping[int, str],
    chosen: ReportOptions,
    shared: SharedNames | None,
) -> None:
    """Measure every section of the report for one scheme, and add the results to `found`.

    With `shared`, names of rounds and runs are replaced by numbers.
    """
    # First, so that the labels which it reads are not in memory beside the study's.
    left_out = authors(workspace, "annotator").keys() - names.keys()
    if chosen.round:
        estimates = Estimates(why="Estimates are of the whole corpus: leave out --round for them.")
    else:
        estimates = scheme_estimates(workspace, scheme, left_out)
    keys, study = field_keys(workspace, scheme), load_study(workspace, scheme, names)
    if chosen.round:
        study = study.only(lambda answer: answer.label.round == chosen.round)
    ratings = rating_rounds(workspace, scheme, names, chosen.round)
    if shared:
        study = shared_study(study, shared)
        estimates = shared_estimates(estimates, scheme.name, shared)
        ratings = [
            replace(r, summary=replace(r.summary, name=shared.round(r.summary.name)))
            for r in ratings
        ]
    fields = {
        name: {work: own.confirmed() for work, own in works.items()}
        for name, works in measure_fields(study).items()
    }
    stages, close = measure_stages(study), closeness_to_others(study)
    people, at_odds = screen_annotators(workspace, study, fields, stages, close, chosen.round)
    stampers = {person.name for person in people if STAMPING in person.flags}
    # Poor annotators are easy for a model to beat, and their slips say nothing of a definition.
    poor = {person.name for person in people if any(FLAGS[kind].poor for kind in person.flags)}
    sound = study.without(poor)
    tested = replacement(sound, chosen.epsilon)
    if shared:
        tested = {n: replace(t, run=t.run and shared.run(t.run)) for n, t in tested.items()}

    def in_work(work: str) -> dict[str, Any]:
        return {name: works[work].agreement for name, works in fields.items() if work in works}

    record = read_design(workspace, study, shared.model if shared else str, chosen.round)
    apart = [report for stage in stages for report in stage_reports(stage)]
    if doubted := sorted(poor & {answer.annotator for answer in study.of(BLIND)}):
        reason = f"{listed(doubted)}, flagged above, may be in the sample: see --exclude"
        estimates.warnings.append(Notice(scheme.name, reason))
    found.schemes[scheme.name] = SchemeReport(
        record=record,
        keys=keys,
        blind=in_work(BLIND),
        prefilled=in_work(PREFILLED),
        imported=in_work(IMPORTED),
        stages=apart if len({r.title for r in apart}) > 1 or len(record.versions) > 1 else [],
        anchoring=anchoring(study),
        anchoring_without_flagged=anchoring(study.without(stampers)) if stampers else None,
        replacement=tested,
        mix_ups=common_mix_ups(
            study, {n: headline_of(own).agreement.work for n, own in fields.items()}
        ),
        disagreements=[] if shared else worst_turns(workspace, study, close),
        dataset=describe_dataset(workspace, scheme),
        estimates=estimates,
    )
    found.annotators += people
    found.at_odds += at_odds
    found.ratings += ratings
    found.warnings += _warnings(study, record.guideline_versions)
    found.warnings += [
        Notice(keys[name], f"its agreement {left}")
        for name in fields
        if (left := describe_lapsed_answers(study, workspace.schemes.versions(scheme.name), name))
    ]
    found.headlines |= {keys[name]: headline_of(works) for name, works in fields.items()}
    for each in scheme.fields:
        own = fields.get(each.name, {})
        rated = tuple(
            CriterionScore(c.title, c.score, c.levels)
            for rating in [r for r in ratings if not r.summary.superseded][-1:]
            for c in rating.summary.criteria
            if c.field == each.name
        )
        if own or rated:
            field_figures = _field_figures(keys[each.name], each.name, own, stages, poor)
            sentences = isinstance(each, Sentence)
            found.field_figures[keys[each.name]] = replace(
                field_figures, rated=rated, sentences=sentences
            )
    taken = {f.name for one in schemes_present(workspace) for f in one.fields}
    for rating in ratings[-1:]:
        for c in rating.summary.criteria:
            key = f"{scheme.name} rating {c.key}" if c.key in {*found.headlines, *taken} else c.key
            found.headlines[key] = MeasuredField(c.agreement, rating.ratings[c.key])
    found.listings.append(StudyListing(study, keys, close, ratings, chosen.round))


def _field_figures(
    key: str, name: str, works: Works, stages: Sequence[Stage], poor: set[str]
) -> FieldFigures:
    """Collect a field's agreement in each kind of work and round, from which it is judged."""
    if not works:
        return FieldFigures()
    head = headline_of(works)
    rounds = rounds_of(name, head.agreement.work, stages) if head.level else {}
    return replace(
        figures_of(key, head, poor),
        other_work=tuple(own.agreement for own in works.values() if own is not head and own.level),
        rounds={title: own.agreement for title, own in rounds.items()},
    )


def _warnings(study: Study, guidelines: list[str]) -> Iterator[Notice]:
    """Yield warnings about mixed versions of the scheme or guidelines, and beliefs without
    polarity.
    """
    name = study.scheme.name
    if len(versions := {answer.label.version for answer in study.given}) > 1:
        yield Notice(name, f"its labels were made under {len(versions)} versions of the scheme")
    elif len(guidelines) > 1:
        yield Notice(
            name, f"its labels were made under {len(guidelines)} versions of the guidelines"
        )
    for beliefs in study.scheme.belief_fields:
        given = (x.view for x in study.answers if x.view.values.get(beliefs.name) is not None)
        if plain := sum(not view.has(beliefs) for view in given):
            reason = "do not say which are open, and are not compared"
            yield Notice(name, f"{plain:,} labels of {beliefs.name} {reason}")
