"""Rating rounds: each criterion's mean score and agreement, as in MENTOS's Table 2."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean

from annotate.workspace.database import Workspace
from annotate.workspace.rounds import all_rounds
from qc.stats.agreement import Agreement, measure
from qc.stats.estimates import Estimate, mean
from qc.stats.ratings import Ratings, code_ratings
from schemas.scheme import Scheme


@dataclass(frozen=True)
class RatedCriterion:
    key: str
    field: str
    title: str
    score: Estimate
    agreement: Agreement


@dataclass(frozen=True)
class RatingRound:
    name: str
    scheme: str
    dialogues: int
    turns: int
    raters: int
    criteria: list[RatedCriterion]
    mean_score: float
    mean_ac1: float | None
    mean_kappa: float | None


def rating_rounds(
    workspace: Workspace, scheme: Scheme, names: Mapping[int, str]
) -> list[tuple[RatingRound, dict[str, Ratings]]]:
    """Those with answers, oldest first, each with its ratings by criterion."""
    found = []
    for round_ in (r for r in all_rounds(workspace, scheme.name) if r.kind == "rating"):
        answers = [
            (row["dialogue"], row["turn"], names[row["annotator"]], json.loads(row["value"]))
            for row in workspace.db.execute(
                "SELECT t.dialogue, t.turn, p.annotator, a.value FROM projects p "
                "JOIN tasks t ON t.project = p.id JOIN counted_answers a ON a.task = t.id "
                "WHERE p.round = ? ORDER BY t.id",
                [round_.id],
            )
            if row["annotator"] in names
        ]
        if not answers:
            continue
        criteria, ratings = [], {}
        for criterion in round_.settings["criteria"]:
            key, scale = criterion["key"], range(1, len(criterion["levels"]) + 1)
            records = [(*answer[:3], answer[3][key]) for answer in answers]
            ratings[key] = code_ratings(records, scale, ordered=True)
            agreement = replace(measure(ratings[key]), work="rating", measured=criterion["title"])
            score = mean([r[0] for r in records], [r[3] for r in records], share=False)
            criteria.append(
                RatedCriterion(key, criterion["field"], criterion["title"], score, agreement)
            )
        summary = RatingRound(
            name=round_.name,
            scheme=scheme.name,
            dialogues=len({answer[0] for answer in answers}),
            turns=criteria[0].agreement.items,
            raters=criteria[0].agreement.raters,
            criteria=criteria,
            mean_score=fmean(c.score.value or 0 for c in criteria),
            mean_ac1=_mean([c.agreement.gwet_ac1.value for c in criteria]),
            mean_kappa=_mean([c.agreement.fleiss_kappa.value for c in criteria]),
        )
        found.append((summary, ratings))
    return found


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
