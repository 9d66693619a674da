"""What was done in a study: counts of its work, exams and decisions, and sentences about them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from annotate.output.phrases import counted, listed
from annotate.workspace.counts import Counts
from annotate.workspace.database import Workspace
from annotate.workspace.decisions import policy_of
from annotate.workspace.evidence import unheard_people
from annotate.workspace.labels import authors
from annotate.workspace.outcomes import outcome_of
from annotate.workspace.report_queries import standing_grades
from qc.study.answers import Study, by_turn
from qc.study.work_kinds import BLIND, IMPORTED
from schemas.consensus import outcome
from schemas.consensus.evidence import RULES


@dataclass(frozen=True)
class StudyDesign:
    """Counts and settings that describe how one scheme's dialogues were labelled and accepted."""

    dialogues: int
    turns: int
    annotators: int
    blind_dialogues: int
    shared_dialogues: int
    drafters: list[str]
    """The names of the models whose pre-tags annotators corrected."""
    guideline_versions: list[str]
    examined: int
    passed: int
    pass_marks: list[float]
    rules: list[str]
    """The voting rules, such as majority, under which the accepted labels were accepted."""
    excluded: int
    """How many annotators the lead left out when accepting labels."""
    accepted: int
    adjudicated: int
    open_disputes: int
    discarded: int
    versions: list[int]
    """The versions of the scheme under which annotators gave their labels."""
    imported: int
    """How many turns have an accepted label that came in an imported file."""
    model_labelled: int
    """How many turns have only the label of an accepted run, which nobody checked."""
    imported_dialogues: int
    """How many dialogues have annotators' labels that came in an imported file."""
    whole_dialogues: bool
    """Whether any annotator saw a whole dialogue at once, with its later turns."""
    any_wording: bool
    """Whether beliefs over the same turns were accepted as equal whatever their words."""
    waiting: int
    """How many turns have an annotator's label but are not yet fully accepted."""
    accepted_in_scope: bool
    """Whether the counts of accepted labels rest only on work that the report covers."""


def read_design(
    workspace: Workspace, study: Study, unnamed: Callable[[str], str], round_name: str | None
) -> StudyDesign:
    """Count a study's work, exams, accepted labels and disputes from the workspace.

    `unnamed` gives the name to show for a model. The exams of people who are left out do not
    count, and for a single round no exam does.
    """
    scheme, given = study.scheme.name, study.answers
    models = {a.name: str(a.details.get("model", a.name)) for a in authors(workspace).values()}
    policy = policy_of(workspace, scheme)
    grades = [] if round_name else standing_grades(workspace, scheme)
    grades = [grade for grade in grades if grade.annotator in study.names]
    heard = authors(workspace, "annotator").keys() - unheard_people(workspace)
    counts = Counts(workspace, scheme)
    accepted = counts.accepted_by_reason()
    judged = accepted.get(outcome.CHOSEN, 0) + accepted.get(outcome.WRITTEN, 0)
    turns, dialogues = by_turn(given), {answer.dialogue for answer in given}
    shared = {
        name for (name, _), own in turns.items() if len({answer.annotator for answer in own}) > 1
    }
    waiting = 0
    for name, own in groupby(sorted(turns), key=itemgetter(0)):
        decided = outcome_of(workspace, name)
        settled = (
            decided.values().keys() - decided.fields("disputed").keys() - decided.waiting().keys()
        )
        waiting += 0 if decided.discarded else sum(turn not in settled for _, turn in own)
    rules = [rule for rule in RULES if rule in accepted] or ([policy.rule] if judged else [])
    return StudyDesign(
        dialogues=len(dialogues),
        turns=len(turns),
        annotators=len({answer.annotator for answer in given}),
        blind_dialogues=len({answer.dialogue for answer in study.of(BLIND)}),
        shared_dialogues=len(shared),
        drafters=sorted(
            {
                unnamed(models.get(answer.drafter, answer.drafter))
                for answer in given
                if answer.drafter and answer.work != BLIND
            }
        ),
        guideline_versions=sorted(
            filter(None, {answer.label.guideline_version for answer in given})
        ),
        examined=len({grade.annotator for grade in grades}),
        passed=len({grade.annotator for grade in grades if grade.passed}),
        pass_marks=sorted(filter(None, {grade.pass_mark for grade in grades})),
        rules=rules,
        excluded=len(policy.excluded) if rules else 0,
        accepted=judged + sum(accepted.get(rule, 0) for rule in RULES),
        adjudicated=judged,
        open_disputes=counts.disputed(),
        discarded=counts.discarded_dialogues(),
        versions=sorted({answer.label.version for answer in given}),
        imported=accepted.get(outcome.IMPORTED, 0),
        model_labelled=accepted.get(outcome.RUN, 0),
        imported_dialogues=len({answer.dialogue for answer in study.of(IMPORTED)}),
        whole_dialogues=any(answer.label.whole_dialogue for answer in given),
        any_wording=policy.any_wording and bool(rules),
        waiting=waiting,
        accepted_in_scope=not round_name and heard <= study.names.keys(),
    )


def design_methods(name: str, record: StudyDesign, who: str) -> Iterator[str]:
    """Yield the methods paragraph's sentences on who labelled what, and under which conditions."""
    version = f" under guideline version {listed(v)}" if (v := record.guideline_versions) else ""
    yield (
        f"In the {name} scheme, {counted(record.annotators, who)} labelled "
        f"{counted(record.turns, 'turn')} of {counted(record.dialogues, 'dialogue')}{version}."
    )
    if len(record.versions) > 1:
        versions = listed(map(str, record.versions))
        yield (
            f"The figures pool versions {versions} of the scheme, read in the words of the newest; "
            "an option counts only where it was on offer."
        )
    if record.examined:
        marks = [f"{mark:.0%}" for mark in record.pass_marks]
        mark = f" with a pass mark of {listed(marks)}" if marks else ""
        yield f"Of {counted(record.examined, 'candidate')}, {record.passed} passed an exam{mark}."
    if record.drafters:
        models = ["the built-in tagger" if d == "builtin" else d for d in record.drafters]
        yield f"They corrected pre-tags drafted by {listed(models)}."
    if record.whole_dialogues:
        yield "They saw each dialogue whole, with its later turns."
    if record.imported_dialogues:
        yield (
            f"Labels of {counted(record.imported_dialogues, 'dialogue')} were imported, and it is "
            "not recorded what their annotators saw."
        )
    if record.imported_dialogues < record.dialogues or record.blind_dialogues:
        yield f"Of the dialogues, {record.blind_dialogues:,} were labelled blind, without pre-tags."
    yield f"Two or more annotators labelled {counted(record.shared_dialogues, 'dialogue')}."


def consensus_methods(record: StudyDesign) -> Iterator[str]:
    """Yield the methods paragraph's sentences on how labels were accepted and disputes settled."""
    if record.rules:
        rules = "; or else ".join(RULES[rule] for rule in record.rules)
        without = (
            f", leaving out {counted(record.excluded, 'annotator')}" if record.excluded else ""
        )
        yield f"Labels were accepted for {counted(record.accepted, 'turn')} ({rules}){without}."
    if record.model_labelled:
        turns = counted(record.model_labelled, "turn")
        yield f"A model's labels were accepted unchecked for {turns}."
    if record.any_wording:
        yield "Beliefs counted as equal when they covered the same turns, whatever their words."
    if record.adjudicated or record.discarded or record.open_disputes:
        yield (
            f"Of the disputed turns, {record.adjudicated:,} were adjudicated and "
            f"{record.open_disputes:,} remain open; {counted(record.discarded, 'dialogue')} "
            "without consensus had to be discarded."
        )
