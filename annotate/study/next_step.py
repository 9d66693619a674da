"""Choosing the command that `annotate status` suggests to run next."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from annotate.output.phrases import counted
from annotate.study.reminders import reassignment
from annotate.workspace.counts import Counts
from annotate.workspace.database import Workspace
from annotate.workspace.erasures import is_unwiped
from annotate.workspace.grades import qualified
from annotate.workspace.runs import accepted_counts, current_run, dialogues_of
from annotate.workspace.unassigned import unassigned_work
from schemas.scheme import Scheme

_ORDER = ("grade", "reassign", "accept", "pretag", "pull", "push", "publish")
_BLANK_SHEET = "exports review sheet.xlsx --blank"


class Step(NamedTuple):
    kind: str
    command: str
    why: str


def next_step(workspace: Workspace, schemes: Sequence[Scheme]) -> tuple[str, str]:
    """Return the command that the lead should run next, and a sentence that says why.

    Of several schemes, the one that is furthest behind decides.
    """
    if is_unwiped(workspace):
        return "annotate redact", "An erasure was cut off. This, or its own command, finishes it."
    everything = Counts(workspace, None)
    steps = [next(_steps(workspace, scheme)) for scheme in schemes]
    steps += _reassign(workspace, [scheme.name for scheme in schemes] or [None])
    if "comparison" in everything.waiting_kinds():
        why = "Judges still have tasks. `qc report` shows their work so far."
        steps.append(Step("pull" if not steps else "push", "annotate pull", why))
    elif not steps and "comparison" in everything.round_kinds():
        return "qc report", "No judge has a task left."
    elif not steps:
        return "annotate import FILE", "There are no dialogues yet."
    step = min(steps, key=lambda step: _ORDER.index(step.kind))
    return step.command, step.why


def _steps(workspace: Workspace, scheme: Scheme) -> Iterator[Step]:
    """Yield the steps that have something to do in a scheme, the most urgent first."""
    counts = Counts(workspace, scheme.name)
    waiting, accepted = counts.waiting_kinds() - {"comparison"}, counts.accepted()
    if counts.exams_to_grade():
        yield Step("grade", "qc grade", "There are finished exams to grade.")
    if not waiting - {"exam"} and counts.accept_has_work():
        yield Step("accept", "qc accept", "There are labels to accept. Read `qc report` first.")
    if not waiting - {"exam"} and (disputes := counts.disputed()):
        verb, them = ("is", "it") if disputes == 1 else ("are", "them")
        why = (
            f"There {verb} {counted(disputes, 'dispute')}. Settle {them} "
            "with `annotate set`, a judge's sheet or an adjudication round."
        )
        yield Step("push", "qc disputes", why)
    if not waiting - {"exam"} and (held := counts.waiting().get("flagged")):
        why = (
            f"The labels of {counted(held, 'turn')} come only from flagged annotators. Read "
            "`qc report`, then leave those people out with --exclude, or keep their work with "
            "--trust."
        )
        yield Step("accept", "qc accept --exclude NAME", why)
    yield from _sheets(counts)
    yield from _pretag(workspace, scheme, counts)
    if waiting - {"exam"}:
        why = "Annotators still have tasks. `qc report` shows their work so far."
        yield Step("pull", "annotate pull", why)
    if scheme.version > 1 and _has_outdated(workspace, scheme):
        why = "A change of the scheme left turns unanswered. Import a table of them, or push."
        yield _push(workspace, scheme, "correction --outdated", why)
    if accepted >= counts.turns():
        yield Step("publish", "exports dataset dataset", "Every turn has an accepted label.")
    kinds, passed = counts.round_kinds(), qualified(workspace, scheme.name)
    if accepted and "correction" in kinds:
        why = "The corrections are settled. Other turns have no accepted label."
        yield Step("publish", "exports dataset dataset", why)
    if waiting and not passed:
        yield Step("pull", "annotate pull", "The exam is out.")
    if "correction" in kinds:
        why = "No label could be accepted yet. `qc accept --dry-run` says what is lacking."
        yield _push(workspace, scheme, "correction --round NAME", why)
    if passed:
        yield _push(workspace, scheme, "correction", "There are annotators who passed the exam.")
    exams = workspace.schemes.folders(scheme.name)[-1].files
    if "exam" in kinds and "exam_b.jsonl" in exams:
        why = "Nobody has passed the exam yet. Retrain them, and let them sit the other form."
        yield _push(workspace, scheme, "exam --form b --round NAME", why)
    if "exam" not in kinds and "exam_a.jsonl" in exams:
        yield _push(workspace, scheme, "exam", "The pre-tags are ready. People start with an exam.")
    yield _push(workspace, scheme, "correction", "The turns are ready for people to label.")


def _reassign(workspace: Workspace, schemes: Sequence[str | None]) -> Iterator[Step]:
    """Yield a step for each round in which a revoked annotator holds tasks that no pull ends."""
    for scheme in schemes:
        for work in unassigned_work(workspace, scheme):
            if work.revoked:
                reminder = reassignment(work)
                yield Step("reassign", str(reminder.command), reminder.text)


def _has_outdated(workspace: Workspace, scheme: Scheme) -> bool:
    from annotate.rounds.kinds.outdated import (
        has_outdated,  # Late, to keep `annotate status` quick.
    )

    return has_outdated(workspace, scheme)


def _sheets(counts: Counts) -> Iterator[Step]:
    """Yield the next step of a study in spreadsheets: people have labelled, in no round."""
    if counts.round_kinds() or not counts.labelled_by("annotator"):
        return
    drafted = counts.labelled_by("run")
    if not drafted and (left := counts.untouched()):
        why = (
            f"{counted(left, 'turn')} still {'has' if left == 1 else 'have'} no accepted label. "
            f"Import the sheets that are still out. `{_BLANK_SHEET}` writes a new one."
        )
        yield Step("pull", "annotate import FILE --author NAME", why)


def _pretag(workspace: Workspace, scheme: Scheme, counts: Counts) -> Iterator[Step]:
    run = current_run(workspace, scheme.name)
    if untouched := counts.untouched() - (counts.refused_in(run.id) if run else 0):
        why = f"{counted(untouched, 'turn')} still {'has' if untouched == 1 else 'have'} no label."
        # A --limit may have stopped a run before it reached this scheme.
        started = (current_run(workspace, name) for name in workspace.schemes.names)
        run = run or next(filter(None, started), None)
        if run is None:
            sheets = f"Have them drafted, or write empty sheets for people with `{_BLANK_SHEET}`."
            yield Step("pretag", "annotate pretag", f"{why} {sheets}")
        elif "prompt_hash" not in run.details:
            yield Step("pretag", "annotate pretag", why)
        elif _is_pilot(workspace, scheme, run.id):
            choose = (
                "Compare the pilots with `qc score --all`, and repeat the best one's command "
                "without --accepted and --limit. With no --model, the built-in tagger is free."
            )
            yield Step("pretag", "annotate pretag --model MODEL ...", f"{why} {choose}")
        else:
            # Without its --base-url, the command would send the dialogues to OpenAI.
            again = "Repeat the model's command, with its server and options but no --limit."
            yield Step(
                "pretag", f"annotate pretag --model {run.details['model']} ...", f"{why} {again}"
            )


def _is_pilot(workspace: Workspace, scheme: Scheme, run: int) -> bool:
    drafted = set(dialogues_of(workspace, run, scheme.name))
    return bool(drafted) and drafted <= accepted_counts(workspace, scheme.name).keys()


def _push(workspace: Workspace, scheme: Scheme, what: str, why: str) -> Step:
    from annotate.studio.server.process import is_running

    if not os.environ.get("LABEL_STUDIO_URL") and not is_running(workspace.folder):
        return Step("push", "annotate studio start", f"{why} Pushing a round needs the server.")
    nobody_passed = not what.startswith("exam") and not qualified(workspace, scheme.name)
    skip = " --skip-exam" if nobody_passed else ""
    command = f"annotate push {what} --annotators NAME,NAME --scheme {scheme.name}{skip}"
    return Step("push", command, why)
