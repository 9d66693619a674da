"""Running a simulated study through the same planning and pulling as a real one."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

from annotate.studio.planning.rounds import plan_round
from annotate.studio.planning.shown import as_change
from annotate.studio.pulling.storing import store_export
from annotate.studio.screens.results import to_result
from annotate.workspace.answers import standing_answers
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import get_dialogue, schemes_present
from annotate.workspace.labels import authors, ensure_author
from annotate.workspace.rounds import Round, all_rounds, projects_of
from annotate.workspace.runs import newest_run_for, run_track, runs_of
from annotate.workspace.tasks import Task, tasks_of
from guidelines.loader import Guidelines
from guidelines.rubric import load_rubric
from qc.consensus.accepting import accept
from qc.simulation.answers import MODEL_ERRORS, Persona, as_ticked, settled, spoil, swayed
from qc.study.comparing import overall_closeness, views_of
from schemas.dialogue import Values
from schemas.errors import InputError
from schemas.registry import get_scheme
from schemas.scheme import Scheme

DOMAIN = "simulated.example"
_BLIND_SHARE = 0.4
_PILOT_SHARE = 0.15
_LEAST_FOR_A_PILOT = 5
_RATED_DIALOGUES = 20


@dataclass(frozen=True)
class SimulatedAnswer:
    task: Task
    email: str
    result: list[dict[str, Any]]
    """As Label Studio holds it."""
    seconds: float


Deliver = Callable[[Round, list[SimulatedAnswer]], None]


@dataclass(frozen=True)
class Simulated:
    annotators: list[str]
    answers: int
    sway: float
    planted_anchoring: dict[str, float]
    """By scheme: how much closer to the pre-tags the answers are for having seen them."""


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
    """Have simulated annotators correct and rate up to `limit` pre-tagged dialogues per scheme.

    Two are careful. With `faulty`, a noisy one and a rubber-stamper join them; without, a third
    careful one. Their labels are made up, and are recorded as a model's, so use a scratch
    workspace: one that has real annotators is refused. `deliver` takes each round's answers
    through a server; by default they are stored directly.
    """
    if not 0 <= sway <= 1 or limit < 1:
        raise InputError("Give --sway from 0 to 1, and a --limit of 1 or more.")
    team = [Persona(f"careful-{n}@{DOMAIN}", 0.05, sway, 0.7) for n in (1, 2, 3)[: 3 - faulty]]
    if faulty:
        team += [
            Persona(f"noisy@{DOMAIN}", 0.6, sway, 0.5),
            Persona(f"stamper@{DOMAIN}", 0.2, 1, 0.04),
        ]
    lead = Persona(f"pilot@{DOMAIN}", 0, 0, 0.9)
    run = _Run(Path(workspace), {p.email: p for p in (*team, lead)}, seed, deliver)
    with open_workspace(workspace) as opened:
        if any(author.origin != "model" for author in authors(opened, "annotator").values()):
            raise InputError(f"{workspace} has real annotators. Simulate in another workspace.")
        if authors(opened, "annotator"):
            raise InputError(f"{workspace} holds a simulated study. Start from a new workspace.")
        schemes = [s for s in schemes_present(opened, scheme) if runs_of(opened, s.name)]
        if not schemes:
            raise InputError(f"{workspace} has no pre-tags. Run `annotate pretag FILE` first.")
        stock = {each.name: _stock(opened, each) for each in schemes}
    for each in schemes:
        drafted, known = stock[each.name]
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
        if load_rubric(Guidelines(), each):
            run.round("rating", each, team, limit=min(limit, _RATED_DIALOGUES))
    planted = {name: fmean(gains) for name, gains in run.gains.items()}
    return Simulated([persona.email for persona in team], run.answers, sway, planted)


def _stock(workspace: Workspace, scheme: Scheme) -> tuple[int, int]:
    """How many dialogues have pre-tags, and how many have accepted labels."""
    drafted, known = workspace.db.execute(
        "SELECT total(EXISTS (SELECT 1 FROM labels l JOIN authors a ON a.id = l.author "
        "WHERE l.dialogue = d.id AND a.kind = 'run')), "
        "total(EXISTS (SELECT 1 FROM accepted WHERE dialogue = d.id)) "
        "FROM dialogues d WHERE scheme = ?",
        [scheme.name],
    ).fetchone()
    return int(drafted), int(known)


class _Run:
    def __init__(
        self, folder: Path, personas: Mapping[str, Persona], seed: int, deliver: Deliver | None
    ) -> None:
        self._folder, self._personas, self._seed = folder, personas, seed
        self._deliver = deliver or self._store
        self.answers = 0
        self.gains: dict[str, list[float]] = defaultdict(list)

    def round(self, kind: str, scheme: Scheme, team: Sequence[Persona], **options: Any) -> None:
        emails = [persona.email for persona in team]
        with open_workspace(self._folder) as opened:
            for email in emails:
                ensure_author(opened, email, "annotator", "model", {"simulated": True})
        options |= {"scheme": scheme.name, "seed": self._seed, "skip_exam": True}
        (planned,) = plan_round(kind, emails, workspace=self._folder, **options).rounds
        with open_workspace(self._folder) as opened:
            (round_,) = (r for r in all_rounds(opened) if r.id == planned.id)
            answers = list(self._answer(opened, round_))
        self._deliver(round_, answers)
        self.answers += len(answers)

    def _store(self, round_: Round, answers: list[SimulatedAnswer]) -> None:
        start, numbers = datetime.fromisoformat(round_.created_at), [*self._personas]
        tasks = [
            {"data": {"key": answer.task.key}, "annotations": [annotation]}
            for answer in answers
            for annotation in [
                {
                    "id": answer.task.id,
                    "completed_by": {"id": numbers.index(answer.email), "email": answer.email},
                    "result": answer.result,
                    "lead_time": answer.seconds,
                    "updated_at": (start + timedelta(microseconds=answer.task.id)).isoformat(),
                }
            ]
        ]
        store_export(tasks, workspace=self._folder)

    def _answer(self, workspace: Workspace, round_: Round) -> Iterator[SimulatedAnswer]:
        for project in projects_of(workspace, round_.id):
            persona, done = self._personas[project.email], standing_answers(workspace, project.id)
            waiting = (task for task in tasks_of(workspace, project.id) if task.id not in done)
            for name, group in groupby(waiting, lambda task: task.dialogue):
                tasks, dialogue = list(group), get_dialogue(workspace, name)
                chance = random.Random(repr((self._seed, round_.name, persona.email, name)))
                if round_.kind == "rating":
                    values = {t.turn: self._rate(round_, t, persona, chance) for t in tasks}
                else:
                    values = self._label(workspace, round_, tasks, persona)
                for task in (task for task in tasks if task.turn in values):
                    turn = dialogue.turn(task.turn)
                    words = 20 + len(f"{turn.opening.text} {turn.reply.text}".split())
                    pace = persona.seconds_per_word * (2 if task.mode == "blind" else 1)
                    seconds = round(words * pace * chance.lognormvariate(-0.3, 0.3), 2)
                    result = to_result(round_, task, values[task.turn])
                    yield SimulatedAnswer(task, persona.email, result, seconds)

    def _rate(self, round_: Round, task: Task, persona: Persona, chance: random.Random) -> Values:
        """Nearly all top marks, as in MENTOS, so that kappa and AC1 part."""
        scores = {}
        for criterion in round_.settings["criteria"]:
            top = len(criterion["levels"])
            flawed = random.Random(repr((self._seed, task.label, criterion["key"]))).random() < 0.06
            lower = chance.random() < (0.5 * flawed + persona.slips / 4) * (persona.sway < 1)
            scores[criterion["key"]] = top - lower
        return scores

    def _label(
        self, workspace: Workspace, round_: Round, tasks: list[Task], persona: Persona
    ) -> dict[int, Values]:
        scheme, mode = get_scheme(round_.scheme), tasks[0].mode
        dialogue = get_dialogue(workspace, tasks[0].dialogue)
        seed = (self._seed, dialogue.id)
        if mode == "check":
            drafts = {task.turn: task.shown["prefill"] for task in tasks}
            truth = {
                task.turn: drafts[task.turn] | {n: v for n, v in key.items() if v is not None}
                for task in tasks
                for key in [task.secret["answer"]]
            }
        else:
            run = newest_run_for(workspace, dialogue)
            track = run_track(workspace, dialogue.id, run.id) if run else {}
            states = scheme.states(dialogue, track)
            drafts = {
                turn: as_change(scheme, values, states, turn)
                for turn, values in track.items()
                if all(values.get(field.name) is not None for field in scheme.fields)
            }
            truth = spoil(scheme, drafts, MODEL_ERRORS, *seed)
        own = spoil(scheme, truth, persona.slips, *seed, persona.email)
        if mode == "blind":
            return settled(scheme, own, snapshots=True)
        given = settled(scheme, swayed(own, drafts, persona.sway, *seed, persona.email, "sway"))
        if mode != "check" and round_.settings["blind"]:
            seen, unseen, drafted = (
                views_of(scheme, dialogue, track) for track in (given, settled(scheme, own), drafts)
            )
            self.gains[scheme.name] += [
                (overall_closeness(scheme, seen[turn], draft) or 0)
                - (overall_closeness(scheme, unseen[turn], draft) or 0)
                for turn, draft in drafted.items()
            ]
        listed = {t.turn: [c["id"] for c in t.shown.get("open_concerns", ())] for t in tasks}
        return {turn: as_ticked(scheme, values, listed[turn]) for turn, values in given.items()}
