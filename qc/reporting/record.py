"""Reading what was done from the workspace."""

from collections.abc import Callable
from itertools import groupby
from operator import itemgetter

from annotate.workspace.counting import Counts
from annotate.workspace.database import Workspace
from annotate.workspace.decisions import policy_of
from annotate.workspace.labels import authors
from annotate.workspace.outcomes import outcome_of
from annotate.workspace.studies import standing_grades
from qc.reporting.contents import Record
from qc.study.judgements import Study, by_turn
from qc.verdict.evidence import BLIND, IMPORTED
from schemas.consensus import outcome
from schemas.consensus.evidence import RULES


def read_record(workspace: Workspace, study: Study, unnamed: Callable[[str], str]) -> Record:
    scheme, given = study.scheme.name, study.judgements
    models = {a.name: str(a.details.get("model", a.name)) for a in authors(workspace).values()}
    grades, policy = standing_grades(workspace, scheme), policy_of(workspace, scheme)
    counts = Counts(workspace, scheme)
    accepted = counts.accepted_by_reason()
    judged = accepted.get(outcome.CHOSEN, 0) + accepted.get(outcome.WRITTEN, 0)
    turns, dialogues = by_turn(given), {j.dialogue for j in given}
    shared = {name for (name, _), own in turns.items() if len({j.annotator for j in own}) > 1}
    waiting = 0
    for name, own in groupby(sorted(turns), key=itemgetter(0)):
        decided = outcome_of(workspace, name)
        settled = (
            decided.values().keys() - decided.fields("disputed").keys() - decided.waiting().keys()
        )
        waiting += 0 if decided.discarded else sum(turn not in settled for _, turn in own)
    rules = [rule for rule in RULES if rule in accepted] or ([policy.rule] if judged else [])
    return Record(
        dialogues=len(dialogues),
        turns=len(turns),
        annotators=len({j.annotator for j in given}),
        blind_dialogues=len({j.dialogue for j in study.of(BLIND)}),
        shared_dialogues=len(shared),
        drafters=sorted(
            {
                unnamed(models.get(j.drafter, j.drafter))
                for j in given
                if j.drafter and j.work != BLIND
            }
        ),
        guideline_versions=sorted(filter(None, {j.label.guideline_version for j in given})),
        examined=len({grade.annotator for grade in grades}),
        passed=len({grade.annotator for grade in grades if grade.passed}),
        pass_marks=sorted(filter(None, {grade.pass_mark for grade in grades})),
        rules=rules,
        excluded=len(policy.excluded) if rules else 0,
        accepted=judged + sum(accepted.get(rule, 0) for rule in RULES),
        adjudicated=judged,
        open_disputes=counts.disputed(),
        discarded=counts.discarded_dialogues(),
        versions=sorted({j.label.version for j in given}),
        imported=accepted.get(outcome.IMPORTED, 0),
        imported_dialogues=len({j.dialogue for j in study.of(IMPORTED)}),
        whole_dialogues=any(j.label.whole_dialogue for j in given),
        any_wording=policy.any_wording and bool(rules),
        waiting=waiting,
    )
