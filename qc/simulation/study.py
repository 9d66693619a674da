"""Running a simulated study through the same planning and pulling as a real one."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

from annotate.rounds.plan import plan_round
from annotate.rounds.task_contents import as_changes
from annotate.studio.annotations import store_tasks
from annotate.studio.panel.payload import panel_result
from annotate.studio.screens.controls import beyond_controls
from annotate.studio.screens.results import to_result
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import get_dialogue, schemes_present
from annotate.workspace.labels import authors, ensure_author
from annotate.workspace.pools import dialogue_statuses
from annotate.workspace.questions import Check, RatingQuestion
from annotate.workspace.rounds import Round, projects_of
from annotate.workspace.runs import newest_run_for, run_track, runs_of
from annotate.workspace.tasks import Task, dialogues_of, tasks_of
from guidelines.rubric import load_rubric
from qc.consensus.acceptance import accept
from qc.simulation.answers import MODEL_ERRORS, Persona, complete, settled, spoil, swayed
from qc.stats.closeness import overall_closeness, turn_values_of
from schemas.consensus.evidence import WHOLE
from schemas.dialogue import Dialogue, Values
from schemas.errors import InputError
from schemas.origins import Mode
from schemas.results import short_repr
from schemas.scheme import Scheme

DOMAIN = "simulated.example"
_BLIND_SHARE = 0.4
_PILOT_SHARE = 0.15
_LEAST_FOR_A_PILOT = 5
_RATED_DIALOGUES = 20
_BATCH = 500
"""The number of simulated answers that are held in memory before they are stored."""


@dataclass(frozen=True)
class SimulatedAnswer:
    task: Task
    email: str
    result: list[dict[str, Any]]
    """The answer as the `result` list of a Label Studio annotation."""
    seconds: float


Deliver = Callable[[Round, list[SimulatedAnswer]], None]


@dataclass(frozen=True)
class Simulated:
    annotators: list[str]
    answers: int
    sway: float
    planted_anchoring: dict[str, float]
    """For each scheme, how much closer to the pre-tags the answers are for having seen them."""

    __repr__ = short_repr


def simulate(
    *,
    workspace: str | Path,
    scheme: str | None = None,
    limit: int = 100,
    sway: float = 0.3,
    faulty: bool = True,
    seed: int = 0,
    deliver: Deliver | None = None,
) -> Simulated:
    """Have simulated annotators correct and rate pre-tagged dialogues, to try out a study.

    Their labels are made up, and are recorded as a model's, so use a scratch workspace. One that
    has real annotators is refused.

    Args:
        workspace: The folder of a workspace with pre-tags.
        scheme: The only scheme to simulate. By default, it is each that has pre-tags.
        limit: The most dialogues to correct in each scheme.
        sway: The probability that an annotator leaves a pre-filled field as it is.
        faulty: Whether a noisy annotator and a rubber-stamper join the two careful ones. Otherwise
            a third careful one does.
        seed: The seed of all random choices.
        deliver: A function that takes each round's answers through a server. By default they are
            stored directly.

    Example:
        >>> import annotate, qc
        >>> _ = annotate.pretag_dialogues(["examples/persuasion.csv"], workspace="study")
        >>> len(qc.simulate(workspace="study", limit=3).annotators)
        4
    """
    if not 0 <= sway <= 1 or limit < 1:
        raise InputError("Give --sway from 0 to 1, and a --limit of 1 or more.")
    careful = (1, 2) if faulty else (1, 2, 3)
    team = [Persona(f"careful-{n}@{DOMAIN}", 0.05, sway, 0.7) for n in careful]
    if faulty:
        team += [
            Persona(f"noisy@{DOMAIN}", 0.6, sway, 0.5),
            Persona(f"stamper@{DOMAIN}", 0.2, 1, 0.04),
        ]
    lead = Persona(f"pilot@{DOMAIN}", 0, 0, 0.9)
    run = _Run(Path(workspace), {p.name: p for p in (*team, lead)}, seed, deliver)
    with open_workspace(workspace) as opened:
        if any(author.origin != "model" for author in authors(opened, "annotator").values()):
            raise InputError(f"{workspace} has real annotators. Simulate in another workspace.")
        if authors(opened, "annotator"):
            raise InputError(f"{workspace} holds a simulated study. Start from a new workspace.")
        schemes = [s for s in schemes_present(opened, scheme) if runs_of(opened, s.name)]
        if not schemes:
            raise InputError(f"{workspace} has no pre-tags. Run `annotate pretag FILE` first.")
        statuses = {each.name: dialogue_statuses(opened, each.name) for each in schemes}
        rated = [each for each in schemes if load_rubric(opened.guidelines(), each)]
    for each in schemes:
        drafted = sum(one.drafted for one in statuses[each.name])
        known = sum(one.accepted for one in statuses[each.name])
        if not known and drafted >= _LEAST_FOR_A_PILOT:
            # Hidden checks need dialogues with known answers.
            known = math.ceil(_PILOT_SHARE * min(drafted, limit))
            run.round("correction", each, [lead], round_name="pilot", limit=known, overlap=1)
            accept(workspace=workspace, scheme=each.name)
        design = {"overlap": len(team), "blind": _BLIND_SHARE, "limit": limit}
        try:
            run.round("correction", each, team, checks=0.2 if known else 0, **design)
        except InputError:  # The known dialogues cannot serve as checks.
            run.round("correction", each, team, **design)
        if each in rated:
            run.round("rating", each, team, limit=min(limit, _RATED_DIALOGUES))
    planted = {name: fmean(gains) for name, gains in run.gains.items() if gains}
    return Simulated([persona.name for persona in team], run.answers, sway, planted)


def _result(round_: Round, task: Task, values: Mapping[int, Values], seconds: float) -> list[Any]:
    """Return what a task's screen sends: Label Studio's own controls, or else the panel."""
    if round_.kind != "rating" and beyond_controls(round_.declared):
        each = seconds / len(task.turns)
        turns = {turn: {"values": values[turn], "seconds": each} for turn in task.turns}
        return panel_result({"turns": turns})
    return to_result(round_, task, {"turns": values} if task.turn == WHOLE else values[task.turn])


class _Run:
    """One simulated study in progress, which plans rounds and answers their tasks."""

    def __init__(
        self, folder: Path, personas: Mapping[str, Persona], seed: int, deliver: Deliver | None
    ) -> None:
        self._folder, self._personas, self._seed = folder, personas, seed
        self._deliver = deliver
        self.answers = 0
        self.gains: dict[str, list[float]] = defaultdict(list)

    def round(self, kind: str, scheme: Scheme, team: Sequence[Persona], **options: Any) -> None:
        names = [persona.name for persona in team]
        with open_workspace(self._folder) as opened:
            for name in names:
                ensure_author(opened, name, "annotator", "model", {"simulated": True})
        options |= {"scheme": scheme.name, "seed": self._seed, "skip_exam": True}
        (round_,) = plan_round(kind, names, workspace=self._folder, **options).rounds
        with open_workspace(self._folder) as opened:
            answers = self._answer(opened, round_)
            while batch := list(islice(answers, None if self._deliver else _BATCH)):
                if self._deliver:
                    self._deliver(round_, batch)
                else:
                    store_tasks(opened, (self._exported(round_, a) for a in batch), None, {})
                self.answers += len(batch)

    def _exported(self, round_: Round, answer: SimulatedAnswer) -> dict[str, Any]:
        given = datetime.fromisoformat(round_.created_at) + timedelta(microseconds=answer.task.id)
        annotation = {
            "id": answer.task.id,
            "completed_by": {"id": [*self._personas].index(answer.email), "email": answer.email},
            "result": answer.result,
            "lead_time": answer.seconds,
            "updated_at": given.isoformat(),
        }
        return {"data": {"key": answer.task.key}, "annotations": [annotation]}

    def _answer(self, workspace: Workspace, round_: Round) -> Iterator[SimulatedAnswer]:
        for project in projects_of(workspace, round_.id):
            persona = self._personas[project.name]
            for name in dialogues_of(workspace, project.id):
                tasks, dialogue = (
                    tasks_of(workspace, project.id, name),
                    get_dialogue(workspace, name),
                )
                chance = random.Random(repr((self._seed, round_.name, persona.name, name)))
                if round_.kind == "rating":
                    values = {t.turn: self._rate(round_, t, persona, chance) for t in tasks}
                else:
                    values = self._label(workspace, round_, dialogue, tasks, persona)
                for task in tasks:
                    turns = map(dialogue.turn, task.turns)
                    words = sum(20 + sum(len(u.text.split()) for u in t.said) for t in turns)
                    pace = persona.seconds_per_word * (2 if task.mode == Mode.BLIND else 1)
                    seconds = round(words * pace * chance.lognormvariate(-0.3, 0.3), 2)
                    result = _result(round_, task, values, seconds)
                    yield SimulatedAnswer(task, persona.name, result, seconds)

    def _rate(self, round_: Round, task: Task, persona: Persona, chance: random.Random) -> Values:
        """Return a simulated rater's scores of one label, by criterion.

        Nearly all are top marks, as in MENTOS, which makes kappa and AC1 differ.
        """
        scores = {}
        for criterion in round_.settings.criteria:
            flawed = random.Random(repr((self._seed, task.label, criterion.key))).random() < 0.06
            lower = chance.random() < (0.5 * flawed + persona.slips / 4) * (persona.sway < 1)
            if criterion.field in task.question_as(RatingQuestion).asked[task.turn]:
                scores[criterion.key] = len(criterion.levels) - lower
        return scores

    def _label(
        self,
        workspace: Workspace,
        round_: Round,
        dialogue: Dialogue,
        tasks: list[Task],
        persona: Persona,
    ) -> dict[int, Values]:
        """Return a simulated annotator's labels of one dialogue, by turn."""
        scheme, mode, seed = round_.declared, tasks[0].mode, (self._seed, dialogue.id)
        asked = {turn: names for task in tasks for turn, names in task.label_question.asked.items()}
        if mode == Mode.CHECK:
            checks = [task.question for task in tasks if isinstance(task.question, Check)]
            drafts = {turn: check.filled_at(turn) for check in checks for turn in check.asked}
            keys = {turn: check.key_at(turn) for check in checks for turn in check.asked}
            truth = {
                turn: drafts[turn] | {name: v for name, v in key.items() if v is not None}
                for turn, key in keys.items()
            }
            truth = complete(scheme, asked, truth, *seed)
        else:
            run = newest_run_for(workspace, dialogue)
            track = run_track(workspace, dialogue.id, run.id) if run else {}
            drafts = as_changes(scheme, dialogue, track)
            truth = spoil(scheme, complete(scheme, asked, drafts, *seed), MODEL_ERRORS, *seed)
        own = spoil(scheme, truth, persona.slips, *seed, persona.name)
        if mode == Mode.BLIND:
            return settled(scheme, own)
        seen = swayed(own, drafts, persona.sway, *seed, persona.name, "sway")
        given = settled(scheme, complete(scheme, asked, seen, *seed))
        if mode != Mode.CHECK and round_.settings.blind:
            ours, unseen, drafted = (
                turn_values_of(scheme, dialogue, track)
                for track in (given, settled(scheme, own), drafts)
            )
            self.gains[scheme.name] += [
                near - (overall_closeness(scheme, unseen[turn], draft) or 0)
                for turn, draft in drafted.items()
                if turn in ours
                and (near := overall_closeness(scheme, ours[turn], draft)) is not None
            ]
        return given
