"""`annotate status`: where the work stands, and which command comes next."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from annotate.llm.spending import Spending
from annotate.studio.progress import AnnotatorProgress, annotator_progress
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import schemes_present
from annotate.workspace.labels import authors
from annotate.workspace.models import spending_by_account
from annotate.workspace.runs import current_run

_OF_SCHEME = "JOIN dialogues d ON d.id = x.dialogue WHERE d.scheme = :scheme"
_KIND = "x.author IN (SELECT id FROM authors WHERE kind = :kind)"
_JUDGING = "annotate pull", "Judges still have tasks. `qc report` shows their work so far."


@dataclass(frozen=True)
class RunStatus:
    name: str
    model: str
    turns: int
    failed: int
    """Turns with a call that failed or is waiting."""
    current: bool


@dataclass(frozen=True)
class SchemeStatus:
    """Apart from `dialogues`, `splits` and `discarded`, the counts are of turns."""

    dialogues: int
    splits: dict[str, int]
    discarded: int
    turns: int
    untouched: int
    """Those with no pre-tag and no accepted label."""
    pretagged: int
    corrected: int
    accepted: int
    runs: list[RunStatus]


@dataclass(frozen=True)
class Status:
    schemes: dict[str, SchemeStatus]
    annotators: list[AnnotatorProgress]
    spending: dict[str, Spending]
    """By the name of a run or a summariser."""
    next: str
    why: str


def workspace_status(*, workspace: str | Path = "workspace", scheme: str | None = None) -> Status:
    """Counts for each scheme and run, and the command that moves the work on."""
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        schemes = {s.name: _scheme(opened, s.name) for s in schemes_present(opened, scheme)}
        people = annotator_progress(opened, scheme)
        return Status(
            schemes, people, spending_by_account(opened), *_next(opened, list(schemes.values()))
        )


def _scheme(workspace: Workspace, scheme: str) -> SchemeStatus:
    def count(query: str, **arguments: object) -> int:
        row = workspace.db.execute(query, {"scheme": scheme, **arguments}).fetchone()
        return int(row[0] or 0)

    def turns(*selects: str, **arguments: object) -> int:
        each = (f"SELECT DISTINCT x.dialogue, x.turn FROM {select}" for select in selects)
        return count(f"SELECT count(*) FROM ({' UNION '.join(each)})", **arguments)

    by_kind, accepted = f"labels x {_OF_SCHEME} AND {_KIND}", f"accepted x {_OF_SCHEME}"
    by_run = f"labels x {_OF_SCHEME} AND x.author = :run"
    failing = f"unfinished x {_OF_SCHEME} AND x.run = :run AND x.failures != '[]'"
    kept = " AND d.id NOT IN (SELECT dialogue FROM discarded)"
    splits = dict(
        workspace.db.execute(
            "SELECT split, count(*) FROM dialogues WHERE scheme = ? GROUP BY 1 ORDER BY 2 DESC",
            [scheme],
        ).fetchall()
    )
    current = current_run(workspace, scheme)
    runs = [
        RunStatus(
            name=run.name,
            model=run.details.get("model", "from a file"),
            turns=turns(by_run, run=run.id),
            failed=turns(failing, run=run.id),
            current=run == current,
        )
        for run in authors(workspace, "run").values()
    ]
    total = "SELECT sum(turns) FROM dialogues d WHERE scheme = :scheme"
    return SchemeStatus(
        dialogues=sum(splits.values()),
        splits=splits,
        discarded=count(f"SELECT count(DISTINCT x.dialogue) FROM discarded x {_OF_SCHEME}"),
        turns=count(total),
        untouched=count(total + kept) - turns(by_kind + kept, accepted, kind="run"),
        pretagged=turns(by_kind, kind="run"),
        corrected=turns(by_kind, kind="annotator"),
        accepted=turns(accepted),
        runs=[run for run in runs if run.turns or run.failed or run.current],
    )


def _next(workspace: Workspace, schemes: list[SchemeStatus]) -> tuple[str, str]:
    if not schemes and _some(workspace, "rounds WHERE kind = 'comparison'"):
        if _unanswered(workspace, "r.kind = 'comparison'"):
            return _JUDGING
        return "qc report", "No judge has a task left."
    if not schemes:
        return "annotate import FILE", "There are no dialogues yet."
    if all(s.accepted == s.turns for s in schemes):
        if _unanswered(workspace, "r.kind = 'comparison'"):
            return _JUDGING
        return "exports dataset dataset", "Every turn has an accepted label."
    if untouched := sum(s.untouched for s in schemes):
        current = [run for s in schemes for run in s.runs if run.current]
        model = next((run.model for run in current if run.name[:5] != "file-"), "builtin")
        why = f"{untouched:,} turns have no label yet."
        if model == "builtin":
            return "annotate pretag", why
        # Without its --base-url, the command would send the dialogues to OpenAI.
        again = "Repeat your last command, with its server and options."
        return f"annotate pretag --model {model} ...", f"{why} {again}"
    return _next_with_annotators(workspace)


def _some(workspace: Workspace, source: str) -> bool:
    return bool(workspace.db.execute(f"SELECT 1 FROM {source} LIMIT 1").fetchone())


def _unanswered(workspace: Workspace, condition: str) -> bool:
    return _some(
        workspace,
        f"tasks t JOIN projects p ON p.id = t.project JOIN rounds r ON r.id = p.round "
        f"WHERE {condition} AND r.closed_at IS NULL AND t.withdrawn_at IS NULL AND NOT EXISTS "
        "(SELECT 1 FROM answers WHERE task = t.id AND status IN ('valid', 'opted_out'))",
    )


def _next_with_annotators(workspace: Workspace) -> tuple[str, str]:
    some, unanswered = partial(_some, workspace), partial(_unanswered, workspace)
    push = "annotate push {} --annotators EMAIL,EMAIL".format
    if not some("rounds WHERE kind != 'comparison'"):
        from annotate.studio.server.process import is_running

        if os.environ.get("LABEL_STUDIO_URL") or is_running(workspace.folder):
            return push("exam"), "Every turn has a pre-tag. Annotators start with an exam."
        return "annotate studio start", "Every turn has a pre-tag, ready for people to correct."
    if not some("rounds WHERE kind NOT IN ('exam', 'comparison')"):
        if some("grades WHERE passed"):
            return push("correction"), "There are annotators who passed the exam."
        answered = some("answers a JOIN tasks t ON t.id = a.task WHERE t.mode = 'exam'")
        if not answered and unanswered("r.kind = 'exam'"):
            return "annotate pull", "The exam is out."
        return "qc grade", "Nobody has passed the exam yet. Pull the newest answers first."
    if unanswered("r.kind != 'exam'"):
        return "annotate pull", "Annotators still have tasks. `qc report` shows their work so far."
    if some(
        "labels l JOIN authors a ON a.id = l.author WHERE a.kind = 'annotator' "
        "AND l.dialogue NOT IN (SELECT dialogue FROM open_disputes UNION "
        "SELECT dialogue FROM discarded UNION SELECT dialogue FROM accepted)"
    ):
        return "qc accept", "There are corrections to accept. Read `qc report` first."
    if some("open_disputes"):
        return "qc disputes", "Some turns are in dispute."
    return "exports dataset dataset", "The corrections are settled. Other turns have no label."
