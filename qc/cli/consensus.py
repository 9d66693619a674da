"""`qc accept` and `qc disputes`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    command_for,
    counted,
    emit,
    print_notices,
    say,
)
from annotate.output.phrases import listed
from qc.cli.output import split_list
from schemas.errors import InputError

if TYPE_CHECKING:
    from qc.consensus.acceptance import AcceptResult, UndoResult
    from qc.consensus.disputes import DisputedTurn, Disputes


def accept(
    rule: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="How much agreement a label needs. With `single`, one annotator is enough, and "
            "several need a majority. `majority` and `unanimous` need at least two "
            "annotators. [default: as last time, or single]",
        ),
    ] = None,
    exclude: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,NAME",
            help="Leave out these annotators' work. Give '' for nobody. [default: as last time]",
        ),
    ] = None,
    any_wording: Annotated[
        bool | None,
        typer.Option(
            "--any-wording/--same-wording",
            help="Whether two annotators' beliefs count as the same when they cover the same "
            "turns in different words. [default: as last time, or --same-wording]",
        ),
    ] = None,
    trust: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,NAME",
            help="Accept these annotators' work although `qc report` flags them. Give '' for "
            "nobody. [default: as last time]",
        ),
    ] = None,
    run: Annotated[
        str | None,
        typer.Option(
            metavar="RUN,RUN",
            help="Accept these runs' drafts wherever people gave no label. They are published as "
            "a model's. Give '' for no run. [default: as last time]",
        ),
    ] = None,
    discard_disputed: Annotated[
        bool, typer.Option("--discard-disputed", help="Discard dialogues that have a dispute.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count what would be accepted, and store nothing.")
    ] = False,
    undo: Annotated[
        bool,
        typer.Option(
            "--undo", help="Undo the latest `qc accept`, `annotate set` or import of labels."
        ),
    ] = False,
    decision: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=2**62,
            help="With --undo, the number of the decision to undo, as its command printed it.",
        ),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Decide from the annotators' answers which labels are accepted.

    Ties, and turns that an annotator flagged, become disputes. `qc disputes` lists them.
    """
    from qc.consensus import acceptance

    if undo:
        if dry_run or run or trust or discard_disputed or exclude or scheme or rule or any_wording:
            raise InputError("--undo takes back one whole decision. Give it no other option.")
        emit(acceptance.undo_accept(workspace=workspace, decision=decision), as_json, _render_undo)
        return
    if decision is not None:
        raise InputError("--decision says which one to take back. Add --undo.")
    result = acceptance.accept(
        workspace=workspace,
        scheme=scheme,
        rule=rule,
        exclude=None if exclude is None else split_list(exclude),
        any_wording=any_wording,
        trust=None if trust is None else split_list(trust),
        run=None if run is None else split_list(run),
        discard_disputed=discard_disputed,
        dry_run=dry_run,
    )
    emit(result, as_json, lambda done: _render(done, workspace, dry_run))


def disputes(
    show: Annotated[int, typer.Option(metavar="N", min=0, help="How many disputes to list.")] = 10,
    sheet: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.xlsx",
            help="Write a spreadsheet in which a judge can settle the disputes.",
        ),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the turns without consensus, and the dialogues that were discarded."""
    from qc.consensus import disputes as listing

    def render(result: "Disputes") -> None:
        say(f"{counted(len(result.disputes), 'open dispute')}.", "bold")
        for turn in result.disputes[:show]:
            say(f"\n{turn.dialogue_id}, turn {turn.turn}: {turn.reason} ({turn.state})", "bold")
            if turn.waits_for:
                say(
                    f"  A verdict is in, and waits for that of {', '.join(turn.waits_for)}. Pull "
                    "their answer, or end their round with `annotate round close`.",
                    "yellow",
                )
            _print_answers(turn)
        if len(result.disputes) > show:
            say(f"\n... and {len(result.disputes) - show:,} more; --show N or --json lists them.")
        if any(turn.about_beliefs for turn in result.disputes):
            say(
                "\nA dispute about concerns is listed only at the turn where the answers begin "
                "to differ, and they may differ at later turns too. The judge sees every turn."
            )
        print_notices("Discarded", result.discarded)
        states = {turn.state for turn in result.disputes}
        if result.sheet:
            say(
                f"Wrote {result.sheet}. In each disputed row, the judge writes the letter of the "
                "right answer under chosen_answer, or fills in the yellow cells. The file's last "
                "sheet has the instructions."
            )
            command = command_for("annotate import --judge --author NAME", workspace, result.sheet)
            say(f"Then: {command}", "bold")
        elif states & {"answered", "changed"}:
            say(f"Next: {command_for('qc accept', workspace)}", "bold")
        elif "open" in states and not result.has_rounds:
            say(f"Next: {command_for('qc disputes --sheet disputes.xlsx', workspace)}", "bold")
        elif "open" in states:
            say("A judge can also settle them in a spreadsheet: add --sheet FILE.xlsx.")
            say(
                f"Next: {command_for('annotate push adjudication --annotators A', workspace)}",
                "bold",
            )

    emit(listing.disputes(workspace=workspace, scheme=scheme, sheet=sheet), as_json, render)


def _print_answers(turn: "DisputedTurn") -> None:
    """Print the answers that differ at a turn, those of the fields in dispute first."""
    answers = turn.answers.values()
    names = dict.fromkeys(name for answer in answers for name in answer)
    for name in sorted(names, key=lambda name: name not in turn.fields):
        if len(answers) == 1 or len({str(answer.get(name)) for answer in answers}) > 1:
            if name in turn.held_back:
                say(f"  {name} (part of the dispute at another turn)")
            elif turn.fields and name not in (*turn.fields, "comment"):
                say(f"  {name} (not in dispute)")
            else:
                say(f"  {name}")
            for annotator, answer in turn.answers.items():
                if name in answer:
                    say(f"    {annotator}: {'; '.join(answer[name])}")


def _render(result: "AcceptResult", workspace: Path, dry_run: bool) -> None:
    """Print what `qc accept` accepted, what is disputed or waiting, and the next step."""
    from schemas.consensus.evidence import RULES
    from schemas.consensus.outcome import WAITING

    print_notices("Warning", result.warnings)
    print_notices("Changed", result.changed)
    print_notices("Discarded", result.discarded)
    print_notices("Waiting", result.waiting_dialogues)
    _print_counts(result, dry_run)
    if result.runs:
        drafted = counted(result.model_labelled, "turn")
        say(
            f"Model-labelled, by {', '.join(result.runs)}: {drafted}. "
            "They are published as a model's, and nothing learns from them or is scored on them."
        )
    say(f"The rule is `{result.rule}`: {RULES[result.rule]}.")
    if result.any_wording:
        say(
            "Beliefs that cover the same turns count as equal, whatever their wording. "
            "The words of one annotator are published."
        )
    if result.restored:
        say(f"No longer discarded: {counted(result.restored, 'dialogue')}.")
    if result.excluded:
        say(f"Left out: {', '.join(result.excluded)}.")
    if result.trusted:
        say(f"Trusted: {', '.join(result.trusted)}.")
    if result.disputes:
        say(
            f"In dispute: {counted(result.disputes, 'turn')}. A turn can have accepted labels "
            "for some fields, and a dispute about another."
        )
    if result.held_back:
        say(
            f"Held back: the labels for {listed(result.held_back_fields)} at "
            f"{counted(result.held_back, 'more turn')}, where the answers may differ too. "
            "Concerns carry over from turn to turn, so a dialogue's dispute about them covers all "
            "its turns."
        )
    for reason, turns in result.waiting.items():
        say(f"Waiting: {counted(turns, 'turn')} {WAITING[reason]}.")
    if result.flagged:
        names = ",".join(result.flagged)
        say(
            f"`qc report` flags the work of {listed(result.flagged)}. A label waits if no "
            f"unflagged annotator gave it too. Run `qc accept` again with --exclude {names} to "
            f"leave that work out, or with --trust {names} to keep it.",
            "yellow",
        )
    if "outdated" in result.waiting:
        say("`annotate push correction --outdated` sends the turns that need a new answer.")
    if result.waiting.keys() & {"taken_back", "too_few"}:
        say("`annotate push correction --round NAME --ids ID` sends a dialogue to someone else.")
    if result.decision:
        undo = command_for(f"qc accept --undo --decision {result.decision}", workspace)
        say(f"To undo this: {undo}")
    if not dry_run and (result.disputes or result.accepted):
        step = "qc disputes" if result.disputes else "qc audit"
        say(f"Next: {command_for(step, workspace)}", "bold")


def _print_counts(result: "AcceptResult", dry_run: bool) -> None:
    """Print at how many turns labels were accepted, replaced or taken back."""
    done, turns = "Would accept" if dry_run else "Accepted", counted(result.accepted, "turn")
    if result.total == result.accepted:
        say(f"{done} labels at {turns}.", "bold")
    else:
        total = counted(result.total, "turn")
        say(f"{done} new labels at {turns}. In all, labels are accepted at {total}.", "bold")
    if result.replaced:
        say(f"At {counted(result.replaced, 'turn')}, they replace labels accepted earlier.")
    if result.withdrawn:
        taken = "Would take back" if dry_run else "Took back"
        say(
            f"{taken} labels at {counted(result.withdrawn, 'turn')}. A turn still counts as "
            "accepted if any of its other fields is."
        )


def _render_undo(result: "UndoResult") -> None:
    what = {"set": "an edit", "import": "an import"}.get(
        result.rule, "a `qc accept` and its policy"
    )
    say(f"Undid decision {result.decision}, which was {what}.", "bold")
    say(f"That changed or took back {counted(result.turns, 'accepted turn')}.")
    if result.restored_dialogues:
        say(f"No longer discarded: {counted(result.restored_dialogues, 'dialogue')}.")
    if result.changed:
        say(f"Waiting for the next `qc accept`: {counted(result.changed, 'dialogue')}.")
