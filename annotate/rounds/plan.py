"""Making or extending a round."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from annotate.rounds.kinds.adjudication import plan_adjudication
from annotate.rounds.kinds.comparison import plan_comparison
from annotate.rounds.kinds.correction import plan_correction
from annotate.rounds.kinds.exam import plan_exam
from annotate.rounds.kinds.rating import plan_rating
from annotate.rounds.options import RoundOptions, read_names
from annotate.rounds.request import NothingToSendError, Plan, PushRequest
from annotate.rounds.transcripts import Transcripts, read_transcripts
from annotate.workspace.database import DATABASE, FORMAT, Workspace, open_workspace
from annotate.workspace.dialogues import get_dialogue, schemes_present
from annotate.workspace.grades import qualified
from annotate.workspace.named_ids import chosen_ids
from annotate.workspace.rounds import Round, add_round, ensure_project, find_round
from annotate.workspace.runs import find_run
from annotate.workspace.task_records import Compared, RoundSettings
from annotate.workspace.tasks import Content, add_tasks
from guidelines.builtin import SCHEMES
from guidelines.dimensions import load_dimensions
from guidelines.exams import FORMS
from guidelines.loader import Guidelines
from guidelines.rubric import load_rubric
from schemas.consensus.evidence import WHOLE
from schemas.errors import InputError, Notice
from schemas.hashing import digest
from schemas.scheme import Scheme

LONG_DIALOGUE = 40
"""The number of turns above which Label Studio's own controls are slow, so the lead is warned."""
_PLANNERS: dict[str, Callable[[PushRequest], Plan]] = {
    "exam": plan_exam,
    "correction": plan_correction,
    "rating": plan_rating,
    "adjudication": plan_adjudication,
    "comparison": plan_comparison,
}
_WITHOUT_EXAM = ("exam", "comparison")
"""The kinds of round that people may join without having passed the labelling exam."""


@dataclass(frozen=True)
class Order:
    """A lead's request for a round, with its options checked and its transcripts read."""

    kind: str
    annotators: list[str]
    options: RoundOptions
    transcripts: Transcripts | None
    panel: bool = False
    """Whether a new round is drawn by the panel, which only tomkit's own server has."""


@dataclass(frozen=True)
class Planned:
    """The result of planning a round: what was stored in the workspace, before anything is sent."""

    rounds: list[Round]
    """The rounds that were made or extended, one for each scheme that had work to send."""
    annotators: list[str]
    tasks: int
    """The number of tasks that were added."""
    warnings: list[Notice]
    compared: Compared | None = None
    skipped: list[Notice] = field(default_factory=list)
    """The rows of a comparison's files that were left out."""


def read_order(
    kind: str, annotators: str | Iterable[str], workspace: str | Path, options: RoundOptions
) -> Order:
    """Check the lead's options and names, and read any transcripts, before anything is written."""
    options.check(kind)
    names, transcripts = read_names(annotators), None
    if files := [options.files] if isinstance(options.files, str | Path) else options.files:
        schemes = dict(SCHEMES)
        if (Path(workspace) / DATABASE).exists():
            with open_workspace(workspace) as opened:
                schemes = {name: opened.scheme(name) for name in opened.schemes.names}
        transcripts = read_transcripts(files, options.scheme, schemes)
    return Order(kind, names, options, transcripts)


def plan_round(
    kind: str,
    annotators: str | Iterable[str],
    *,
    workspace: str | Path = "workspace",
    **options: Any,
) -> Planned:
    """Store a round's tasks without sending them. `options` are those of `RoundOptions`.

    All of the plan is stored or none. Asking again adds only what is missing.
    """
    order = read_order(kind, annotators, workspace, RoundOptions(**options))
    with open_workspace(workspace, create=bool(order.transcripts)) as opened:
        return plan_in(opened, order)


def plan_in(opened: Workspace, order: Order) -> Planned:
    """Plan and store the ordered round for each scheme, in one transaction of an open workspace."""
    rounds, warnings, skipped, lacks, added = [], [], [], [], 0
    with opened.transaction():
        ids = chosen_ids(opened, order.options.ids, order.options.scheme)
        for scheme in _schemes(opened, order, ids):
            with opened.attempt() as take_back:
                try:
                    request = _request(opened, order, scheme, ids)
                    plan = _PLANNERS[order.kind](request)
                except NothingToSendError as lack:
                    take_back()
                    lacks.append(Notice(scheme.name, str(lack)))
                    continue
            added += store_plan(request, plan)
            for name in order.annotators:
                if not plan.get(name) and not request.held.get(name):
                    request.warn("gets no task: nothing in this round is left for them", name)
            rounds.append(request.round)
            warnings += request.warnings
            skipped += request.skipped
        if not rounds:
            causes = " ".join(f"For {lack.record}, {lack.reason}." for lack in lacks)
            raise InputError(f"There is nothing to send. {causes}")
    compared = rounds[0].settings.compared if order.transcripts else None
    return Planned(rounds, order.annotators, added, warnings + lacks, compared, skipped)


def store_plan(request: PushRequest, plan: Plan) -> int:
    """Store the planned tasks, each with a new key and title, and return their number.

    It raises InputError if a newcomer to the round has not passed the exam.
    """
    workspace, round_ = request.workspace, request.round
    plan = {name: contents for name, contents in plan.items() if contents}
    if round_.kind not in _WITHOUT_EXAM and not request.options.skip_exam:
        passed = qualified(workspace, round_.scheme)
        if lacking := [n for n in plan if not request.held.get(n) and n not in passed]:
            steps = "`annotate push exam`, `annotate pull` and `qc grade`"
            remedy = f"Run {steps}, or add --skip-exam."
            if not any(request.guidelines.has(f"{round_.scheme}/exam_{f}.jsonl") for f in FORMS):
                remedy = (
                    "This scheme has no written exam, so add --skip-exam for a first round. Once "
                    f"you have accepted labels, you can set an exam from them with {steps}."
                )
            raise InputError(
                f"No pass in the {round_.scheme} exam is recorded for {', '.join(lacking)}. "
                + remedy
            )
    planned = [content for contents in plan.values() for content in contents]
    untitled = {content.dialogue for content in planned if not content.question.title}
    lengths = {name: len(get_dialogue(workspace, name).turns) for name in untitled}
    slow = partial(_is_slow, round_)
    for name, turns in {c.dialogue: len(c.turns) for c in planned if slow(c)}.items():
        request.warn(
            f"its {turns:,} turns are one screen, which takes about a second to open for every 2 "
            "turns, so it comes last. Cut it into parts, or import its labels from a table",
            name,
        )
    for name, contents in plan.items():
        tasks = {}
        for c in sorted(contents, key=slow):
            if not c.question.title:
                part = "" if c.turn == WHOLE else f", turn {c.turn} of {lengths[c.dialogue]}"
                c = replace(c, question=c.question.but(title=request.alias(c.dialogue) + part))
            identity = [name, c.dialogue, c.turn, c.candidates or None]
            tasks[digest([request.settings.salt, *identity], 24)] = c
        add_tasks(workspace, ensure_project(workspace, round_.id, name).id, tasks)
    return len(planned)


def _is_slow(round_: Round, content: Content) -> bool:
    return not round_.settings.panel and len(content.turns) > LONG_DIALOGUE


def _schemes(workspace: Workspace, order: Order, ids: list[str] | None) -> list[Scheme]:
    """Return the schemes for which the order makes or extends a round."""
    asked = order.options
    if order.transcripts:
        return [workspace.scheme(order.transcripts.scheme.name)]
    if order.kind == "comparison":
        names = [asked.scheme] if asked.scheme else workspace.schemes.names
        schemes = [workspace.scheme(name) for name in names]
        schemes = [
            s for s in schemes if find_round(workspace, asked.name_for(order.kind, 1), s.name)
        ]
        lack = "A new comparison needs transcripts: `annotate push comparison FILE FILE`."
    else:
        schemes = [workspace.scheme(asked.scheme)] if asked.scheme else schemes_present(workspace)
        lack = f"{workspace.folder} has no dialogues. Import some, or name a --scheme."
    if ids is not None:
        named = {get_dialogue(workspace, name).scheme for name in ids}
        schemes = [scheme for scheme in schemes if scheme.name in named]
    if not schemes:
        raise InputError(lack)
    return schemes


def _request(
    workspace: Workspace, order: Order, scheme: Scheme, ids: list[str] | None
) -> PushRequest:
    """Find or create the order's round for one scheme, and return what its planner works from."""
    asked, kind = order.options, order.kind
    name, guidelines = asked.name_for(kind, scheme.version), workspace.guidelines(asked.guidelines)
    if found := find_round(workspace, name, scheme.name):
        if found.kind != kind or found.closed_at:
            state = "closed" if found.kind == kind else f"of the kind {found.kind}"
            raise InputError(f"The round {name!r} is {state}. Start another with --round NAME.")
        asked.check_against(kind, name, found.settings)
    round_ = found or add_round(
        workspace, name, scheme.name, kind, _settings(workspace, order, scheme, guidelines)
    )
    request = PushRequest(workspace, round_, order.annotators, asked, order.transcripts)
    if not found:
        for warning in guidelines.warnings(scheme):
            request.warn(warning)
    elif (asked.guidelines or found.version < scheme.version) and any(
        getattr(found.settings, part) != words
        for part, words in _words(kind, scheme, guidelines).items()
    ):
        request.warn(
            "the new guidelines are ignored: a round keeps those that it began with. Start "
            "another with --round NAME"
        )
    if ids is not None:
        listed = sorted({*ids, *(round_.settings.ids or request.held_dialogues)})
        if listed != round_.settings.ids:  # New ids join the round, whatever its size was.
            request.record(ids=listed, limit=None)
    if asked.limit:
        request.record(limit=asked.limit)
    return request


def _settings(
    workspace: Workspace, order: Order, scheme: Scheme, guidelines: Guidelines
) -> RoundSettings:
    """Build the settings of a new round from the lead's options and the guidelines."""
    asked = order.options
    settings = RoundSettings(
        format=FORMAT,
        panel=order.panel,
        salt=secrets.token_hex(8),
        run=asked.pretags and find_run(workspace, asked.pretags).name,
        systems=list(order.transcripts.systems) if order.transcripts else [],
        **asked.design(order.kind),
        **_words(order.kind, scheme, guidelines),
    )
    for kind, part, file in (
        ("rating", settings.criteria, "rubric.toml"),
        ("comparison", settings.dimensions, "comparison.toml"),
    ):
        if order.kind == kind and not part:
            raise NothingToSendError(
                f"there are no {kind} criteria. Add a {file} to the scheme's folder, and run "
                "`annotate scheme add`"
            )
    return settings


def _words(kind: str, scheme: Scheme, guidelines: Guidelines) -> dict[str, Any]:
    """Return the round settings that come from the guidelines: their version, and the criteria."""
    if kind == "comparison":
        given = guidelines.has(f"{scheme.name}/comparison.toml")
        dimensions = load_dimensions(guidelines, scheme) if given else []
        version = digest([dimension.model_dump() for dimension in dimensions])
        return {"dimensions": dimensions, "guideline_version": version}
    criteria = load_rubric(guidelines, scheme) if kind == "rating" else []
    return {"criteria": criteria, "guideline_version": guidelines.version(scheme)}
