"""Comparison rounds: wins, ties and losses, as in TTBYS's Table VIII and Figure 7."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from annotate.workspace.database import Workspace
from annotate.workspace.questions import ComparisonQuestion
from annotate.workspace.report_queries import round_tasks
from annotate.workspace.rounds import Round, all_rounds
from qc.stats.agreement import Agreement, measure
from qc.stats.ratings import code_ratings
from qc.stats.sign_flips import holm, lead
from schemas.estimates import Estimate, mean
from schemas.hashing import normalise

NO_SCENARIO = "(none)"
_OUTCOMES = {1: "win", 0: "tie", -1: "lose"}
_FOR_FIRST_SIDE = {"a": 1, "tie": 0, "b": -1}


@dataclass(frozen=True)
class WinsAndLosses:
    """The first system's shares of wins, ties and losses on one dimension, each turn
    weighing one.
    """

    key: str
    title: str
    win: Estimate
    tie: Estimate
    lose: Estimate
    difference: Estimate
    p: float
    p_holm: float
    """The p-value after Holm's correction for all dimensions, and for all scenarios if by scenario.
    """


@dataclass(frozen=True)
class Scenario:
    name: str
    dialogues: int
    turns: int
    dimensions: list[WinsAndLosses]


@dataclass(frozen=True)
class Judge:
    """One judge's habits in a comparison round, such as their share of ties, over all
    dimensions.
    """

    name: str
    turns: int
    ties: float
    difference: float
    first_position: Estimate
    median_seconds: float | None


@dataclass(frozen=True)
class ComparisonRound:
    """The results of one round in which judges compared two systems' responses."""

    name: str
    scheme: str
    systems: list[str]
    """The names of the two systems. Wins and losses are counted for the first."""
    dialogues: int
    turns: int
    separate_turns: int
    """The number of judged turns whose two responses follow different histories."""
    judgements: int
    flagged: int
    """The number of judgements on which the judge ticked a flag. They still count."""
    open_tasks: int
    unjudged_tasks: int
    """The number of tasks that were skipped, opted out of, withdrawn or answered invalidly."""
    left_out: dict[str, int]
    """The number of transcript rows that were never sent, by the reason."""
    cautions: list[str]
    dimensions: list[WinsAndLosses]
    """The wins, ties and losses on each dimension. It is empty until there is a judgement."""
    scenarios: list[Scenario]
    """The results within each scenario. It is empty unless there are several scenarios."""
    agreement: dict[str, Agreement]
    first_position: Estimate
    """The share of choices, ties aside, that went to the response shown first."""
    judges: list[Judge]


@dataclass(frozen=True)
class _Judgement:
    dialogue: str
    turn: int
    judge: str
    scenario: str
    separate: bool
    flagged: bool
    seconds: float | None
    by_side: dict[str, int]
    """The judge's choice on each dimension: 1 for the response shown first, 0 a tie, -1 the other.
    """
    side: int
    """1 if the response shown first is the first system's, and -1 if it is the second's."""

    def score(self, key: str) -> int:
        return self.side * self.by_side[key]


def comparison_rounds(
    workspace: Workspace, scheme: str | None, names: Mapping[int, str], only: str | None = None
) -> list[ComparisonRound]:
    """Return the results of each comparison round, oldest first, from the judges in `names`."""
    rounds = (r for r in all_rounds(workspace, scheme) if r.kind == "comparison")
    return [_summary(workspace, round_, names) for round_ in rounds if only in (None, round_.name)]


def _summary(workspace: Workspace, round_: Round, names: Mapping[int, str]) -> ComparisonRound:
    settings = round_.settings
    tasks = [task for task in round_tasks(workspace, round_.id) if task.annotator in names]
    given = [
        _Judgement(
            dialogue=task.dialogue,
            turn=task.turn,
            judge=names[task.annotator],
            scenario=task.question.scenario or NO_SCENARIO,
            separate=task.question.separate,
            flagged=task.flagged,
            seconds=task.seconds,
            by_side={key: _FOR_FIRST_SIDE[side] for key, side in task.value.items()},
            side=1 if task.question.systems[0] == settings.systems[0] else -1,
        )
        for task in tasks
        if task.value and isinstance(task.question, ComparisonQuestion)
    ]
    titles = {d.key: d.title for d in settings.dimensions} if given else {}
    waiting = sum(task.waiting for task in tasks)
    return ComparisonRound(
        name=round_.name,
        scheme=round_.scheme,
        systems=settings.systems,
        dialogues=len({j.dialogue for j in given}),
        turns=len(_by_turn(given)),
        separate_turns=len(_by_turn([j for j in given if j.separate])),
        judgements=len(given),
        flagged=sum(j.flagged for j in given),
        open_tasks=waiting,
        unjudged_tasks=len(tasks) - len(given) - waiting,
        left_out=settings.compared.left_out if settings.compared else {},
        cautions=settings.cautions,
        dimensions=_outcomes([given], titles)[0],
        scenarios=_scenarios(given, titles),
        agreement={key: _agreement(given, key, title) for key, title in titles.items()},
        first_position=_first_position(given),
        judges=[
            _judge(name, [j for j in given if j.judge == name])
            for name in dict.fromkeys(j.judge for j in given)
        ],
    )


def _by_turn(given: Sequence[_Judgement]) -> dict[tuple[str, int], list[_Judgement]]:
    turns = defaultdict(list)
    for judgement in given:
        turns[judgement.dialogue, judgement.turn].append(judgement)
    return turns


def _outcomes(
    groups: Sequence[Sequence[_Judgement]], titles: Mapping[str, str]
) -> list[list[WinsAndLosses]]:
    """Return the wins and losses for each group of judgements and each dimension.

    The p-values are corrected over all of them together.
    """
    found = [[_outcome(given, *dimension) for dimension in titles.items()] for given in groups]
    corrected = iter(holm([outcome.p for outcomes in found for outcome in outcomes]))
    return [[replace(o, p_holm=next(corrected)) for o in outcomes] for outcomes in found]


def _outcome(given: Sequence[_Judgement], key: str, title: str) -> WinsAndLosses:
    turns = _by_turn(given)
    dialogues = [dialogue for dialogue, _ in turns]
    scores = [[judgement.score(key) for judgement in own] for own in turns.values()]
    win, tie, lose = (mean(dialogues, [s.count(o) / len(s) for s in scores]) for o in _OUTCOMES)
    tested = lead(dialogues, [fmean(own) for own in scores])
    return WinsAndLosses(key, title, win, tie, lose, tested.difference, tested.p, tested.p)


def _scenarios(given: Sequence[_Judgement], titles: Mapping[str, str]) -> list[Scenario]:
    groups = defaultdict(list)
    spellings: dict[str, str] = {}
    for j in sorted(given, key=lambda j: (normalise(j.scenario), j.scenario)):
        groups[spellings.setdefault(normalise(j.scenario), j.scenario)].append(j)
    if len(groups) < 2:
        return []
    outcomes = _outcomes(list(groups.values()), titles)
    return [
        Scenario(name, len({j.dialogue for j in own}), len(_by_turn(own)), dimensions)
        for (name, own), dimensions in zip(groups.items(), outcomes, strict=True)
    ]


def _agreement(given: Sequence[_Judgement], key: str, title: str) -> Agreement:
    records = [(j.dialogue, j.turn, j.judge, j.score(key)) for j in given]
    ratings = code_ratings(records, list(_OUTCOMES), names=list(_OUTCOMES.values()))
    return replace(measure(ratings), measured=title)


def _first_position(given: Sequence[_Judgement]) -> Estimate:
    chosen = [(j.dialogue, side > 0) for j in given for side in j.by_side.values() if side]
    return mean([dialogue for dialogue, _ in chosen], [first for _, first in chosen])


def _judge(name: str, own: Sequence[_Judgement]) -> Judge:
    scores = [j.score(key) for j in own for key in j.by_side]
    times = [j.seconds for j in own if j.seconds]
    return Judge(
        name=name,
        turns=len(own),
        ties=scores.count(0) / len(scores),
        difference=fmean(scores),
        first_position=_first_position(own),
        median_seconds=median(times) if times else None,
    )
