"""Screening everyone who worked on one of a workspace's schemes."""

from collections.abc import Collection, Mapping, Sequence

from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import field_keys
from annotate.workspace.evidence import without_consent
from annotate.workspace.labels import authors
from qc.screening.annotators import Annotator, describe_annotators
from qc.screening.checks import load_checks
from qc.screening.flags import flag_annotators
from qc.study.answer_pairs import closeness_to_others
from qc.study.answers import Study, TurnAnswer, load_study
from qc.study.field_agreement import Works, measure_fields
from qc.study.stages import Stage, measure_stages, rounds_of
from schemas.scheme import Scheme


def flagged_annotators(
    workspace: Workspace, scheme: Scheme, excluded: Collection[int]
) -> frozenset[int]:
    """Return the author ids of the annotators whom `qc report` flags, ignoring the
    `excluded` ones.
    """
    left_out = {*excluded, *without_consent(workspace)}
    names = {a.id: a.name for a in authors(workspace, "annotator").values() if a.id not in left_out}
    if not names:
        return frozenset()
    study = load_study(workspace, scheme, names)
    fields, stages, close = measure_fields(study), measure_stages(study), closeness_to_others(study)
    people, _ = screen_annotators(workspace, study, fields, stages, close)
    flagged = {person.name for person in people if person.flags}
    return frozenset(author for author, name in names.items() if name in flagged)


def screen_annotators(
    workspace: Workspace,
    study: Study,
    fields: Mapping[str, Works],
    stages: Sequence[Stage],
    close: Mapping[TurnAnswer, float],
    round_name: str | None = None,
) -> tuple[list[Annotator], list[str]]:
    """Compute each annotator's figures and flags in a study, and return the annotators.

    Also return the names of people who agree little, where nothing shows which of them is wrong.
    """
    checks = load_checks(workspace, study.scheme, study.names, round_name)
    people = describe_annotators(workspace, study, checks, close)
    keys, compared = field_keys(workspace, study.scheme), []
    for name, works in fields.items():
        for work, whole in works.items():
            # Round by round where people met in several: a hard round is not their fault.
            met = [
                own for own in rounds_of(name, work, stages).values() if own.agreement.shared_items
            ]
            compared += [(keys[name], own) for own in (met if len(met) > 1 else [whole])]
    return flag_annotators(people, checks, compared)
