"""Agreement in each round, and in each version of a scheme, measured by itself."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from qc.stats.measured_field import MeasuredField
from qc.study.answers import Study, TurnAnswer
from qc.study.field_agreement import Works, measure_fields
from schemas.estimates import Estimate


@dataclass(frozen=True)
class Stage:
    """The agreement on each field in one round, or in all the rounds of one scheme version."""

    round: str | None
    version: int
    title: str
    whole_version: bool
    fields: dict[str, Works]


def measure_stages(study: Study) -> list[Stage]:
    """Measure the agreement in each round and scheme version separately, the oldest first.

    Return an empty list if the study has only one round and version.
    """
    rounds: dict[tuple[str | None, int], list[TurnAnswer]] = defaultdict(list)
    for answer in study.given:
        rounds[answer.label.round, answer.label.version].append(answer)
    if len(rounds) < 2:
        return []
    versions, stages = sorted({version for _, version in rounds}), []
    for version in versions:
        own = [key for key in rounds if key[1] == version]
        for name, _ in sorted(own, key=lambda key: min(answer.label.id for answer in rounds[key])):
            title = (name or "imported labels") + (
                f" (version {version})" if len(versions) > 1 else ""
            )
            fields = measure_fields(replace(study, given=rounds[name, version]))
            stages.append(Stage(name, version, title, False, fields))
        if len(own) > 1 and len(versions) > 1:
            given = [answer for answer in study.given if answer.label.version == version]
            fields = measure_fields(replace(study, given=given))
            stages.append(Stage(None, version, f"all of version {version}", True, fields))
    return stages


@dataclass(frozen=True)
class StageReport:
    """The quoted agreement figure for one field in one round, or in one version of the scheme."""

    title: str
    round: str | None
    version: int
    field: str
    work: str
    shared_items: int
    headline: str
    value: Estimate


def stage_reports(stage: Stage) -> Iterator[StageReport]:
    """Yield a round's or version's quoted alpha for each field and kind of work with
    shared turns.
    """
    for name, works in stage.fields.items():
        for work, own in works.items():
            if own.level and own.agreement.shared_items:
                found = own.agreement
                yield StageReport(
                    stage.title,
                    stage.round,
                    stage.version,
                    name,
                    work,
                    found.shared_items,
                    found.headline,
                    found.coefficient(),
                )


def rounds_of(name: str, work: str | None, stages: Sequence[Stage]) -> dict[str, MeasuredField]:
    """Return one field's agreement in each round, for one kind of work."""
    return {
        stage.title: own
        for stage in stages
        if not stage.whole_version and (own := stage.fields.get(name, {}).get(str(work)))
    }
