"""`qc accept`: storing the lead's policy, and deciding every dialogue under it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotate.workspace import decisions, outcomes, runs
from annotate.workspace.counts import Counts
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import get_dialogue, schemes_present
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import authors
from qc.screening.workspace_flags import flagged_annotators
from schemas.consensus.evidence import RULES, Policy
from schemas.consensus.outcome import HELD_BACK, IMPORTED, RUN, WAITING, Outcome
from schemas.dialogue import Dialogue
from schemas.errors import InputError, Notice
from schemas.results import short_repr
from schemas.scheme import Scheme

_REPLACED = "a new label replaces the accepted one for {}"
_NOW_DISPUTED = "a dispute takes the place of the accepted label for {}"
_WITHDRAWN = "no label is accepted any longer for {}"


@dataclass
class AcceptResult:
    """What one `qc accept` changed, and where the study stands after it. The counts are turns."""

    decision: int | None = None
    """Its number, for undoing it. None if it changed nothing, or in a dry run."""
    rule: str = "single"
    any_wording: bool = False
    excluded: list[str] = field(default_factory=list)
    trusted: list[str] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    """The runs whose labels are accepted wherever people gave none."""
    flagged: list[str] = field(default_factory=list)
    """The annotators whom the report flags, and who are neither excluded nor trusted."""
    accepted: int = 0
    """Turns that are newly accepted, have other values, or no longer rest on a corpus or run."""
    replaced: int = 0
    """Turns that had other accepted values last time."""
    withdrawn: int = 0
    """Turns with a field that was accepted last time, and is not now."""
    total: int = 0
    """All the turns that have an accepted field now."""
    model_labelled: int = 0
    """Those of them in which a field comes from an accepted run, and nobody checked it."""
    disputes: int = 0
    """Turns in dispute now, old and new."""
    held_back: int = 0
    """Turns whose beliefs wait for a dispute that is counted at another turn of their ledger."""
    held_back_fields: list[str] = field(default_factory=list)
    """The names of the fields that wait in those turns."""
    waiting: dict[str, int] = field(default_factory=dict)
    """Turns with a field that waits, by a key of `schemas.consensus.outcome.WAITING`."""
    waiting_dialogues: list[Notice] = field(default_factory=list)
    changed: list[Notice] = field(default_factory=list)
    """The dialogues in which accepted values were replaced or withdrawn."""
    discarded: list[Notice] = field(default_factory=list)
    restored: int = 0
    """Dialogues that were discarded last time, and are not now."""
    warnings: list[Notice] = field(default_factory=list)

    __repr__ = short_repr


@dataclass(frozen=True)
class UndoResult:
    decision: int
    rule: str
    turns: int
    """Turns whose accepted values went or changed."""
    restored_dialogues: int
    changed: int = 0
    """Dialogues whose present answers no standing `accept` has seen. They wait for the next."""

    __repr__ = short_repr


def accept(
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    rule: str | None = None,
    exclude: Sequence[str] | None = None,
    trust: Sequence[str] | None = None,
    run: str | Sequence[str] | None = None,
    any_wording: bool | None = None,
    discard_disputed: bool = False,
    dry_run: bool = False,
) -> AcceptResult:
    """Decide every dialogue from its present evidence, and say what changed since last time.

    The result does not depend on earlier calls, except that the policy holds until it is changed:
    an argument that is left at None keeps its last value.

    Args:
        workspace: The workspace's folder.
        scheme: Decide only this scheme's dialogues.
        rule: `single`, `majority` or `unanimous`. At first it is `single`.
        exclude: The annotators whose labels do not count. An empty list is nobody.
        trust: The annotators whose labels count although the report flags them.
        run: The run whose labels are published, as a model's, wherever people gave none. Of
            several, the first that has a label is taken. An empty list is no run.
        any_wording: Whether beliefs that are held over the same turns agree in any words.
        discard_disputed: Discard the dialogues that have a dispute now, for as long as they do.
        dry_run: Count, and store nothing.

    Example:
        Two people label two turns, and disagree on the second.

        >>> import annotate, pandas, qc
        >>> _ = annotate.import_files(["examples/persuasion.csv"])
        >>> for name, desires in (("ana", [-1, 0]), ("ben", [-1, 1])):
        ...     rows = {"dialogue_id": "bike-to-work", "turn": [1, 2], "desire": desires}
        ...     _ = annotate.import_files(pandas.DataFrame(rows), author=name)
        >>> result = qc.accept()
        >>> result.accepted, result.disputes
        (1, 1)
    """
    if rule is not None and rule not in RULES:
        raise InputError(f"There is no rule {rule!r}. Choose {', '.join(RULES)}.")
    with open_workspace(workspace) as opened, opened.transaction(), opened.attempt() as take_back:
        last, known = decisions.policy_of(opened, scheme), authors(opened, "annotator")
        excluded, trusted = _people(opened, last, exclude, trust)
        result = AcceptResult(
            rule=rule or last.rule,
            any_wording=last.any_wording if any_wording is None else any_wording,
            excluded=[known[one].name for one in sorted(excluded)],
            trusted=[known[one].name for one in sorted(trusted)],
        )
        number = decisions.add_decision(opened, result.rule, {"scheme": scheme})
        deciding = _Deciding(opened, result, number)
        deciding.is_news = (excluded, trusted) != (last.excluded, last.trusted)
        chosen = schemes_present(opened, scheme)
        wanted = None if run is None else _run_ids(opened, run, chosen)
        # Who counts is the same in every scheme, so the other schemes' outcomes may be overtaken.
        moved = (excluded ^ last.excluded) | (last.trusted - trusted)
        for name in outcomes.dialogues_labelled_by(opened, moved) if scheme else ():
            if get_dialogue(opened, name).scheme != scheme:
                outcomes.mark_changed(opened, [name])
        for each, own in [(each, decisions.policy_of(opened, each.name)) for each in chosen]:
            policy = replace(
                own,
                rule=rule or own.rule,
                any_wording=own.any_wording if any_wording is None else any_wording,
                excluded=excluded,
                trusted=trusted,
                runs=own.runs if wanted is None else wanted,
                screened=frozenset(known),
                flagged=flagged_annotators(opened, each, excluded),
            )
            deciding.is_news |= (policy.rule, policy.any_wording) != (own.rule, own.any_wording)
            deciding.is_news |= policy.runs != own.runs
            deciding.decide_scheme(each, policy, discard_disputed)
        if dry_run or not deciding.is_news:
            take_back()
        else:
            result.decision = deciding.decision
        for each in () if dry_run else chosen:
            Counts(opened, each.name).note_accept()
    return result


def _people(
    workspace: Workspace, last: Policy, exclude: Sequence[str] | None, trust: Sequence[str] | None
) -> tuple[frozenset[int], frozenset[int]]:
    """Return who is excluded and who is trusted. Naming someone in one list ends the other."""
    excluded = None if exclude is None else _author_ids(workspace, exclude)
    trusted = None if trust is None else _author_ids(workspace, trust)
    if excluded and trusted and (both := excluded & trusted):
        name = authors(workspace)[min(both)].name
        raise InputError(f"{name} is in both --exclude and --trust. Name them in one.")
    return (
        last.excluded - (trusted or frozenset()) if excluded is None else excluded,
        last.trusted - (excluded or frozenset()) if trusted is None else trusted,
    )


def _author_ids(workspace: Workspace, names: Sequence[str]) -> frozenset[int]:
    known = {author.name: author.id for author in authors(workspace, "annotator").values()}
    wanted = {name.strip().casefold() for name in ([names] if isinstance(names, str) else names)}
    if unknown := sorted(wanted - {name.casefold() for name in known}):
        raise InputError(f"There is no annotator {unknown[0]}. Annotators: {', '.join(known)}.")
    return frozenset(author for name, author in known.items() if name.casefold() in wanted)


def _run_ids(
    workspace: Workspace, names: str | Sequence[str], schemes: Sequence[Scheme]
) -> tuple[int, ...]:
    found = [
        runs.find_run(workspace, name) for name in ([names] if isinstance(names, str) else names)
    ]
    for run in found:
        if not any(runs.dialogues_of(workspace, run.id, scheme.name) for scheme in schemes):
            where = " or ".join(scheme.name for scheme in schemes)
            raise InputError(f"The run {run.name} has no {where} labels. Run `annotate pretag`.")
    return tuple(dict.fromkeys(run.id for run in found))


class _Deciding:
    """Decides the dialogues of one `qc accept`, and adds what happens to its result."""

    def __init__(self, workspace: Workspace, result: AcceptResult, decision: int) -> None:
        self._workspace, self._result, self.decision = workspace, result, decision
        self.is_news = False
        """Whether the policy or any outcome differs from what was stored."""

    def decide_scheme(self, scheme: Scheme, policy: Policy, discard_disputed: bool) -> None:
        workspace, result = self._workspace, self._result
        decisions.add_policy(workspace, self.decision, scheme.name, policy)
        reader = EvidenceReader(workspace, scheme.name, policy)
        doubted = [reader.authors[one].name for one in sorted(policy.flagged - policy.trusted)]
        result.flagged += [name for name in doubted if name not in result.flagged]
        for run in policy.runs:
            outcomes.add_empty_outcomes(workspace, runs.dialogues_of(workspace, run, scheme.name))
            if reader.authors[run].name not in result.runs:
                result.runs.append(reader.authors[run].name)
        for name, changed in outcomes.stored_dialogues(workspace, scheme.name).items():
            dialogue, old = get_dialogue(workspace, name), outcomes.last_outcome(workspace, name)
            new = outcomes.decide_and_store(reader, dialogue, self.decision)
            if discard_disputed and new.disputes():
                decisions.add_discard(workspace, self.decision, name)
                new = outcomes.decide_and_store(reader, dialogue, self.decision)
            differs = changed or (old.turns, old.discarded) != (new.turns, new.discarded)
            self.is_news |= differs
            if differs or new.disputes():
                result.warnings += [Notice(name, warning) for warning in new.warnings]
            self._note_changes(name, old, new)
            self._note_waiting(reader, dialogue, new)

    def _note_changes(self, name: str, old: Outcome, new: Outcome) -> None:
        result, before, after = self._result, old.values(), new.values()
        then, now = old.reasons(), new.reasons()
        fresh = [
            turn
            for turn in after
            if not after[turn].items() <= before.get(turn, {}).items()
            or (then[turn] in (IMPORTED, RUN) and now[turn] != then[turn])
        ]
        changes = _changes(old, new)
        replaced, withdrawn = set[int](), before.keys() - after.keys()
        for (what, _), turns in changes.items():
            (replaced if what == _REPLACED else withdrawn).update(turns)
        result.accepted += len(fresh)
        result.replaced += len(replaced)
        result.withdrawn += len(withdrawn)
        result.total += len(after)
        for fields in new.turns.values():
            result.model_labelled += any(one.reason == RUN for one in fields.values())
        result.disputes += len(disputes := new.disputes())
        held = [own for turn, own in new.fields("disputed").items() if turn not in disputes]
        result.held_back += len(held)
        result.held_back_fields = sorted(set(result.held_back_fields).union(*held))
        result.restored += bool(old.discarded and not new.discarded)
        if new.discarded and not old.discarded:
            result.discarded.append(Notice(name, new.discarded))
        for (what, names), turns in () if new.discarded else changes.items():
            text = f"{_turns(turns)}: {what.format(', '.join(names))}"
            result.changed.append(Notice(name, text))

    def _note_waiting(self, reader: EvidenceReader, dialogue: Dialogue, outcome: Outcome) -> None:
        waiting = outcome.waiting()
        for reason, count in Counter(waiting.values()).items():
            self._result.waiting[reason] = self._result.waiting.get(reason, 0) + count
            turns = [turn for turn in waiting if waiting[turn] == reason]
            text = f"{_turns(turns)}, {WAITING[reason]}"
            if reason == "unfinished":
                busy = reader.read(dialogue).still_labelling - reader.policy.excluded
                names = ", ".join(sorted(reader.authors[one].name for one in busy))
                text = f"{names} has not finished it, and the round is open"
            self._result.waiting_dialogues.append(Notice(dialogue.id, text))


def undo_accept(*, workspace: str | Path = "workspace", decision: int | None = None) -> UndoResult:
    """Take back one of the lead's choices: a policy, an edit or an import. No label is deleted.

    After a policy is undone, the one before it holds again, and the answers that only the undone
    `accept` had seen wait for the next one.

    Args:
        workspace: The workspace's folder.
        decision: The number that the command printed. By default it is the newest that stands.
    """
    with open_workspace(workspace) as opened, opened.transaction():
        found = decisions.standing_decision(opened, decision)
        if found is None:
            which = "" if decision is None else f" numbered {decision}"
            raise InputError(f"No decision{which} stands, so there is nothing to undo.")
        decisions.undo_decision(opened, found.id)
        reached = set(decisions.dialogues_reached(opened, found.id))
        taken_in = set(outcomes.dialogues_taken_in(opened, found.id))
        turns = restored = waiting = 0
        for scheme in schemes_present(opened):
            reader = EvidenceReader(opened, scheme.name)
            was_accepted_before = decisions.has_policy(opened, scheme.name)
            for name, changed in outcomes.stored_dialogues(opened, scheme.name).items():
                if changed or not (name in reached or found.rule in RULES):
                    continue
                old = outcomes.outcome_of(opened, name, with_runs=True)
                if name in taken_in and was_accepted_before:
                    outcomes.forget_outcome(opened, name)
                    new, waiting = Outcome(), waiting + 1
                else:
                    new = outcomes.decide_and_store(reader, get_dialogue(opened, name))
                after = new.values()
                turns += sum(values != after.get(turn) for turn, values in old.values().items())
                restored += bool(old.discarded and not new.discarded)
    return UndoResult(found.id, found.rule, turns, restored, waiting)


def _changes(old: Outcome, new: Outcome) -> dict[tuple[str, tuple[str, ...]], list[int]]:
    """Return the turns whose accepted values were replaced or taken back.

    They are grouped by what happened, and by the fields to which it happened.
    """
    found: dict[tuple[str, tuple[str, ...]], list[int]] = {}
    for turn, values in old.values().items():
        fields: dict[str, list[str]] = {}
        for name, value in values.items():
            now = new.turns.get(turn, {}).get(name)
            if value is None or (now and now.state == "accepted" and now.value == value):
                continue
            if now and now.state == "accepted" and now.value is not None:
                what = _REPLACED
            elif now and now.state == "disputed" and now.reason != HELD_BACK:
                what = _NOW_DISPUTED
            else:
                what = _WITHDRAWN
            fields.setdefault(what, []).append(name)
        for what, names in fields.items():
            found.setdefault((what, tuple(names)), []).append(turn)
    return found


def _turns(numbers: Collection[int]) -> str:
    noun = "turns" if len(numbers) > 1 else "turn"
    return f"{noun} {', '.join(map(str, sorted(numbers)))}"
