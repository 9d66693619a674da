"""Making or extending a round."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from annotate.studio.planning.adjudication import plan_adjudication
from annotate.studio.planning.comparison import Compared, plan_comparison
from annotate.studio.planning.correction import plan_correction
from annotate.studio.planning.exam import plan_exam
from annotate.studio.planning.options import RoundOptions, read_addresses
from annotate.studio.planning.rating import plan_rating
from annotate.studio.planning.request import NothingToSendError, Plan, Request
from annotate.studio.screens.layout import instructions, screen
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import get_dialogue, schemes_present
from annotate.workspace.grades import qualified
from annotate.workspace.rounds import Round, add_round, ensure_project, find_round
from annotate.workspace.runs import find_run
from annotate.workspace.tasks import add_tasks
from guidelines.dimensions import load_dimensions
from guidelines.loader import Guidelines
from guidelines.rubric import load_rubric
from schemas.errors import InputError, Notice
from schemas.hashing import digest
from schemas.registry import SCHEMES, get_scheme
from schemas.scheme import Scheme

_PLANNERS: dict[str, Callable[[Request], Plan]] = {
    "exam": plan_exam,
    "correction": plan_correction,
    "rating": plan_rating,
    "adjudication": plan_adjudication,
    "comparison": plan_comparison,
}
_WITHOUT_EXAM = ("exam", "comparison")
"""The exam is on labelling, of which judging responses needs nothing."""


@dataclass(frozen=True)
class Planned:
    rounds: list[Round]
    """One for each scheme that has work of this kind."""
    annotators: list[str]
    tasks: int
    """How many were added."""
    warnings: list[Notice]
    compared: Compared | None = None
    skipped: list[Notice] = field(default_factory=list)
    """The rows of a comparison's files that were left out."""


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
    asked = RoundOptions(**options)
    asked.check(kind)
    emails = read_addresses(annotators)
    with open_workspace(workspace, create=bool(asked.transcripts)) as opened:
        return plan_in(opened, kind, emails, asked)


def plan_in(opened: Workspace, kind: str, emails: list[str], asked: RoundOptions) -> Planned:
    """`plan_round` in an open workspace, with options that were checked."""
    rounds, warnings, skipped, lacks, added = [], [], [], [], 0
    with opened.transaction():
        for scheme in _schemes(opened, kind, asked):
            opened.db.execute("SAVEPOINT scheme")
            try:
                request = Request(opened, _round(opened, kind, scheme, asked), emails, asked)
                plan = _PLANNERS[kind](request)
            except NothingToSendError as lack:
                opened.db.execute("ROLLBACK TO scheme")
                lacks.append(Notice(scheme.name, str(lack)))
                continue
            added += store_plan(request, plan)
            for email in emails:
                if not plan.get(email) and not request.held.get(email):
                    request.warn("gets no task: nothing in this round is left for them", email)
            rounds.append(request.round)
            warnings += request.warnings
            skipped += request.skipped
        if not rounds:
            causes = " ".join(f"For {lack.record}, {lack.reason}." for lack in lacks)
            raise InputError(f"There is nothing to send. {causes}")
    compared = Compared(**rounds[0].settings["compared"]) if asked.transcripts else None
    return Planned(rounds, emails, added, warnings + lacks, compared, skipped)


def _schemes(workspace: Workspace, kind: str, asked: RoundOptions) -> list[Scheme]:
    if asked.transcripts:
        return [asked.transcripts.scheme]
    if kind == "comparison":
        wanted = [get_scheme(asked.scheme)] if asked.scheme else SCHEMES.values()
        schemes = [s for s in wanted if find_round(workspace, asked.round_name or kind, s.name)]
        lack = "A new comparison needs transcripts: `annotate push comparison FILE FILE`."
    else:
        schemes = [get_scheme(asked.scheme)] if asked.scheme else schemes_present(workspace)
        lack = f"{workspace.folder} has no dialogues. Import some, or name a --scheme."
    if not schemes:
        raise InputError(lack)
    return schemes


def store_plan(request: Request, plan: Plan) -> int:
    """Give each task its key and title, store it, and say how many there were."""
    workspace, round_, salt = request.workspace, request.round, request.settings["salt"]
    plan = {email: contents for email, contents in plan.items() if contents}
    if round_.kind not in _WITHOUT_EXAM and not request.options.skip_exam:
        newcomers = [email for email in plan if not request.held.get(email)]
        if lacking := [e for e in newcomers if e not in qualified(workspace, round_.scheme)]:
            raise InputError(
                f"No pass in the {round_.scheme} exam is recorded for {', '.join(lacking)}. Run "
                "`annotate push exam`, `annotate pull` and `qc grade`, or add --skip-exam."
            )
    names = {c.dialogue for contents in plan.values() for c in contents if "title" not in c.shown}
    lengths = {name: len(get_dialogue(workspace, name).turns) for name in names}
    for email, contents in plan.items():
        tasks = {}
        for c in contents:
            name = request.alias(c.dialogue)
            title = c.shown.get("title") or f"{name}, turn {c.turn} of {lengths[c.dialogue]}"
            key = digest([salt, email, c.dialogue, c.turn, c.shown.get("candidates")], 24)
            tasks[key] = replace(c, shown=c.shown | {"title": title})
        add_tasks(workspace, ensure_project(workspace, round_.id, email).id, tasks)
    return sum(map(len, plan.values()))


def _round(workspace: Workspace, kind: str, scheme: Scheme, asked: RoundOptions) -> Round:
    name = asked.round_name or kind
    if round_ := find_round(workspace, name, scheme.name):
        if round_.kind != kind or round_.closed_at:
            state = "closed" if round_.kind == kind else f"of the kind {round_.kind}"
            raise InputError(f"The round {name!r} is {state}. Start another with --round NAME.")
        asked.check_against(kind, name, round_.settings)
        return round_
    guidelines = Guidelines(asked.guidelines)
    settings = asked.settings(kind) | {
        "run": asked.pretags and find_run(workspace, asked.pretags).name,
        "guideline_version": guidelines.version(scheme),
        # It keeps keys unguessable, and apart from those of another workspace on the same server.
        "salt": secrets.token_hex(8),
    }
    if kind == "rating":
        settings["criteria"] = [c.model_dump() for c in load_rubric(guidelines, scheme)]
        if not settings["criteria"]:
            raise NothingToSendError(
                f"there are no rating criteria. Add {scheme.name}/rubric.toml to your guidelines"
            )
    if asked.transcripts:
        settings["systems"] = list(asked.transcripts.systems)
        settings["dimensions"] = [d.model_dump() for d in load_dimensions(guidelines, scheme)]
        settings["guideline_version"] = digest(settings["dimensions"])
    texts = screen(kind, scheme, settings, guidelines), instructions(kind, scheme, guidelines)
    return add_round(workspace, name, scheme.name, kind, settings, *texts)
