"""Rating rounds: each criterion's mean score and agreement, as in MENTOS's Table 2."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from annotate.output.phrases import counted
from annotate.output.tables import Cell, Table, number
from annotate.workspace.database import Workspace
from annotate.workspace.report_queries import RoundTask, round_tasks
from annotate.workspace.rounds import all_rounds
from qc.stats.agreement import Agreement, measure
from qc.stats.ratings import Ratings, code_ratings
from qc.study.work_kinds import RATING
from schemas.estimates import Estimate, mean
from schemas.scheme import Scheme


@dataclass(frozen=True)
class RatedCriterion:
    """The mean score and the raters' agreement on one criterion of a rating round."""

    key: str
    field: str
    title: str
    score: Estimate
    agreement: Agreement
    levels: int
    """The best score on the criterion's scale. The worst is 1."""


@dataclass(frozen=True)
class RatingRound:
    """The summary of one round in which people scored the quality of labels."""

    name: str
    scheme: str
    dialogues: int
    turns: int
    raters: int
    criteria: list[RatedCriterion]
    mean_score: float
    mean_ac1: float | None
    mean_kappa: float | None
    superseded: bool
    """Whether most of what was rated were pre-tags that people have since replaced with labels."""

    @property
    def scale(self) -> str:
        """The round's rating scale in words, such as "a scale of 1 (worst) to 5"."""
        tops = sorted({criterion.levels for criterion in self.criteria})
        return f"a scale of 1 (worst) to {' or '.join(map(str, tops))}"


@dataclass(frozen=True)
class RatingFigures:
    """A rating round's summary, with the ratings and answered tasks that it was computed from."""

    summary: RatingRound
    ratings: dict[str, Ratings]
    """The coded scores of all raters, by the criterion's key."""
    answered: list[RoundTask]


def rating_rounds(
    workspace: Workspace, scheme: Scheme, names: Mapping[int, str], only: str | None = None
) -> list[RatingFigures]:
    """Measure each of a scheme's rating rounds that has answers, the oldest first.

    Only the raters in `names` count. `only` names a single round to measure.
    """
    found = []
    for round_ in all_rounds(workspace, scheme.name):
        if round_.kind != "rating" or only not in (None, round_.name):
            continue
        tasks = [t for t in round_tasks(workspace, round_.id) if t.value and t.annotator in names]
        answers = [(t.dialogue, t.turn, names[t.annotator], t.value or {}) for t in tasks]
        descents = workspace.schemes.versions(scheme.name).descents(round_.version)
        present = {descent.earlier.name: name for name, descent in descents.items()}
        criteria, ratings = [], {}
        for criterion in round_.settings.criteria:
            key, scale = criterion.key, range(1, len(criterion.levels) + 1)
            records = [(*answer[:3], answer[3][key]) for answer in answers if answer[3].get(key)]
            if not records:
                continue
            ratings[key] = code_ratings(records, scale, ordered=True)
            agreement = replace(measure(ratings[key]), work=RATING, measured=criterion.title)
            score = mean([r[0] for r in records], [r[3] for r in records], (1, len(scale)))
            field = present.get(criterion.field, criterion.field)
            criteria.append(
                RatedCriterion(key, field, criterion.title, score, agreement, len(scale))
            )
        if not criteria:
            continue
        summary = RatingRound(
            name=round_.name,
            scheme=scheme.name,
            dialogues=len({answer[0] for answer in answers}),
            turns=len({answer[:2] for answer in answers}),
            raters=len({answer[2] for answer in answers}),
            criteria=criteria,
            mean_score=fmean(c.score.value or 0 for c in criteria),
            mean_ac1=_mean([c.agreement.shown("gwet_ac1").value for c in criteria]),
            mean_kappa=_mean([c.agreement.shown("fleiss_kappa").value for c in criteria]),
            superseded=fmean(task.relabelled for task in tasks) > 0.5,
        )
        found.append(RatingFigures(summary, ratings, tasks))
    return found


def _mean(values: list[float | None]) -> float | None:
    """Return the mean of the values that are not None, or None if there are none."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def rating_conclusion(rated: RatingRound) -> str:
    """Return the report's sentence on a rating round's mean score and agreement."""
    ac1 = "" if rated.mean_ac1 is None else f", with a mean AC1 of {number(rated.mean_ac1)}"
    what = "pre-tags, which people have corrected since," if rated.superseded else "labels"
    return (
        f"In the round {rated.name}, {counted(rated.raters, 'rater')} gave the {rated.scheme} "
        f"{what} a mean score of {number(rated.mean_score)} on {rated.scale}{ac1}."
    )


def rating_methods(rated: RatingRound, who: str) -> str:
    """Return the methods paragraph's sentence on a rating round. `who` is the word for a rater."""
    text = (
        f"The {rated.scheme} labels of {counted(rated.turns, 'turn')} from "
        f"{counted(rated.dialogues, 'dialogue')} were rated by {counted(rated.raters, who)} on "
        f"{len(rated.criteria)} criteria, with a mean score of {number(rated.mean_score)} "
        f"on {rated.scale}"
    )
    for title, value in (("AC1", rated.mean_ac1), ("Fleiss' kappa", rated.mean_kappa)):
        text += "" if value is None else f"; the mean {title} was {number(value)}"
    return text + "."


def rating_table(position: int, rated: RatingRound) -> Table:
    """Return a rating round's table, with the mean score, AC1 and kappa of each criterion."""
    rows: list[Sequence[Cell]] = [
        (
            c.field.capitalize(),
            c.title,
            c.score.value,
            c.agreement.shown("gwet_ac1"),
            c.agreement.shown("fleiss_kappa").value,
        )
        for c in rated.criteria
    ]
    rows.append(("Mean", "", rated.mean_score, rated.mean_ac1, rated.mean_kappa))
    notes = [f"{rated.turns:,} turns of {rated.dialogues:,} dialogues, by {rated.raters} raters."]
    notes.append(f"Scores are on {rated.scale}.")
    if same := sum(
        c.agreement.shown("fleiss_kappa").value is None
        for c in rated.criteria
        if c.agreement.shared_items
    ):
        notes.append(
            f"Kappa is undefined for {same} of the criteria, where every score is the same."
        )
    if skewed := [
        c
        for c in rated.criteria
        if c.agreement.skew and c.agreement.shown("fleiss_kappa").value is not None
    ]:
        notes.append(
            f"Kappa is far below AC1 for {len(skewed)} of the criteria, where one score dominates."
        )
    columns = ("Field", "Criterion", "Score", "Gwet's AC1", "Kappa")
    title = f"Ratings: {rated.scheme}, round {rated.name}"
    return Table(f"ratings-{position}", title, columns, rows, notes, plotted=3)
