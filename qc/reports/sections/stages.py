"""Rounds and versions of a scheme, each measured by itself."""

from collections import defaultdict
from dataclasses import dataclass, replace

from qc.reports.sections.field_agreement import Works, measure_fields
from qc.reports.sections.judgements import Judgement, Study


@dataclass(frozen=True)
class Stage:
    """A round, or all the rounds of one version."""

    round: str | None
    version: int
    title: str
    whole_version: bool
    fields: dict[str, Works]


def measure_stages(study: Study) -> list[Stage]:
    """The oldest first. Empty if there is only one."""
    rounds: dict[tuple[str | None, int], list[Judgement]] = defaultdict(list)
    for judgement in study.given:
        rounds[judgement.label.round, judgement.label.version].append(judgement)
    if len(rounds) < 2:
        return []
    versions, stages = sorted({version for _, version in rounds}), []
    for version in versions:
        own = [key for key in rounds if key[1] == version]
        for name, _ in sorted(own, key=lambda key: min(j.label.id for j in rounds[key])):
            title = (name or "imported labels") + f" (version {version})" * (len(versions) > 1)
            fields = measure_fields(replace(study, given=rounds[name, version]))
            stages.append(Stage(name, version, title, False, fields))
        if len(own) > 1 and len(versions) > 1:
            given = [j for j in study.given if j.label.version == version]
            fields = measure_fields(replace(study, given=given))
            stages.append(Stage(None, version, f"all of version {version}", True, fields))
    return stages
