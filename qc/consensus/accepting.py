"""Accepting annotators' labels by a recorded rule, and undoing that."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotate.workspace.database import Workspace, now, open_workspace
from annotate.workspace.decisions import (
    accept_labels,
    accepted_labels,
    add_decision,
    discarded_dialogues,
    withdraw_labels,
)
from annotate.workspace.dialogues import get_dialogue, schemes_present
from annotate.workspace.disputes import HUNG, Dispute, add_dispute, open_disputes, settle_dispute
from annotate.workspace.labels import (
    Label,
    add_label,
    authors,
    current_labels,
    ensure_author,
    get_label,
    track_of,
)
from qc.consensus.verdicts import read_verdicts
from qc.consensus.voting import RULES, Choice, Outcome, Vote, Votes, decide
from qc.study.comparing import views_of
from qc.study.judgements import annotator_names, is_simulated, labelled_dialogues, round_tracks
from schemas.dialogue import Dialogue
from schemas.errors import InputError, Notice
from schemas.scheme import Scheme


@dataclass(frozen=True)
class AcceptResult:
    decision: int | None
    """None if there was nothing to record, or in a dry run."""
    rule: str
    excluded: list[str]
    accepted: int
    """Turns that this decision accepted."""
    replaced: int
    """Of those, the turns that had another accepted label before."""
    withdrawn: int
    """Turns whose accepted label was taken back, because it is an excluded annotator's."""
    disputes: int
    """Turns in dispute now, old and new."""
    held_back: int
    """Undisputed turns that wait for a dispute in their belief track."""
    discarded: list[Notice]
    waiting: list[Notice]
    """Dialogues that lack labels."""
    changed: list[Notice]
    """Accepted turns that would now be decided otherwise. They stand unless `revise` is set."""
    warnings: list[Notice]


@dataclass(frozen=True)
class UndoResult:
    decision: int
    rule: str
    turns: int
    """Acceptances taken back. Whatever was accepted before them holds again."""
    restored_dialogues: int


def accept(
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    rule: str | None = None,
    exclude: Sequence[str] | None = None,
    revise: bool = False,
    discard_disputed: bool = False,
    dry_run: bool = False,
) -> AcceptResult:
    """Accept what the annotators agree on, apply adjudicators' verdicts, and open disputes.

    `rule` is single, majority or unanimous. The labels of those in `exclude` do not count. Left
    at None, both are those of the last decision; at first, single and nobody.

    Annotators' labels replace those that came in a file; others that are accepted change only
    with `revise`, which also takes back those of excluded annotators. `discard_disputed`
    discards the dialogues that still have a dispute.
    """
    if rule is not None and rule not in RULES:
        raise InputError(f"There is no rule {rule!r}. Choose {', '.join(RULES)}.")
    with open_workspace(workspace) as opened, opened.transaction():
        everyone, last = annotator_names(opened), _last_decision(opened)
        rule = rule or (last["rule"] if last else "single")
        if exclude is None:
            exclude = [everyone[a] for a in json.loads(last["details"])["excluded"]] if last else []
        names = annotator_names(opened, exclude)
        excluded = sorted(everyone.keys() - names.keys())
        details = {
            "scheme": scheme,
            "excluded": excluded,
            "revise": revise,
            "discard_disputed": discard_disputed,
            "newest_label": opened.db.execute("SELECT max(id) FROM labels").fetchone()[0],
        }
        opened.db.execute("SAVEPOINT decision")
        act = _Act(
            opened,
            add_decision(opened, rule, details),
            rule,
            names,
            excluded,
            revise,
            discard_disputed,
        )
        before = opened.db.total_changes
        for dispute in open_disputes(opened):
            act.open[dispute.dialogue].append(dispute)
        gone, disputes = discarded_dialogues(opened), 0
        for each in schemes_present(opened, scheme):
            for name in labelled_dialogues(opened, each):
                if name not in gone:
                    act.decide(each, get_dialogue(opened, name))
            disputes += len(open_disputes(opened, each.name))
        recorded = opened.db.total_changes > before and not dry_run
        if not recorded:
            opened.db.execute("ROLLBACK TO decision")
    return AcceptResult(
        *(act.decision if recorded else None, rule, [everyone[a] for a in excluded]),
        *(act.counts["accepted"], act.counts["replaced"], act.counts["withdrawn"]),
        *(disputes, act.counts["held_back"]),
        *(act.notes[kind] for kind in ("discarded", "waiting", "changed", "warnings")),
    )


def undo_accept(*, workspace: str | Path = "workspace") -> UndoResult:
    """Take back the newest decision of `accept` that stands. No label is deleted."""
    with open_workspace(workspace) as opened, opened.transaction():
        row = _last_decision(opened)
        if row is None:
            raise InputError(
                "No decision of `qc accept` stands, so there is nothing to undo. Labels that came "
                "in a file are replaced by correcting them: `annotate import FILE --labels pretag`."
            )
        opened.db.execute("UPDATE decisions SET undone_at = ? WHERE id = ?", [now(), row["id"]])
        return UndoResult(row["id"], row["rule"], row["turns"], row["discards"])


def _last_decision(workspace: Workspace) -> sqlite3.Row | None:
    row: sqlite3.Row | None = workspace.db.execute(
        "SELECT *, (SELECT count(*) FROM acceptances WHERE decision = d.id) AS turns, "
        "(SELECT count(*) FROM discards WHERE decision = d.id) AS discards FROM decisions d "
        "WHERE undone_at IS NULL AND rule IN (SELECT value FROM json_each(?)) "
        "ORDER BY id DESC LIMIT 1",
        [json.dumps([*RULES])],
    ).fetchone()
    return row


@dataclass
class _Act:
    """One decision while it is being made."""

    workspace: Workspace
    decision: int
    rule: str
    names: Mapping[int, str]
    excluded: Sequence[int]
    revise: bool
    discard_disputed: bool
    open: dict[str, list[Dispute]] = field(default_factory=lambda: defaultdict(list))
    counts: Counter[str] = field(default_factory=Counter)
    notes: dict[str, list[Notice]] = field(default_factory=lambda: defaultdict(list))

    def decide(self, scheme: Scheme, dialogue: Dialogue) -> None:
        def note(kind: str, reason: str) -> None:
            self.notes[kind].append(Notice(dialogue.id, reason))

        if tainted := self._by_excluded(scheme, dialogue):
            if self.revise:
                withdraw_labels(self.workspace, self.decision, dialogue.id, tainted)
                self.counts["withdrawn"] += len(tainted)
            else:
                note("changed", f"{_turns(tainted)}: accepted from an excluded annotator")
        if busy := self._still_working(dialogue):
            return note("waiting", f"{', '.join(busy)} has not finished it, and the round is open")
        tracks = self._tracks(scheme, dialogue)
        if not tracks:
            self._record_disputes(dialogue, [], {})
            return note("waiting", "only excluded annotators labelled it")
        if self._would_spoil(dialogue):
            return note("warnings", "simulated labels do not replace those that came in a file")
        verdicts = read_verdicts(self.workspace, scheme, dialogue, tracks, self.names)
        if verdicts.discard:
            return self._discard(dialogue, verdicts.discard)
        turns = [turn.number for turn in scheme.turns(dialogue)]
        outcome = decide(scheme, turns, tracks, verdicts.given, self.rule)
        for turn in verdicts.split & outcome.disputed.keys():
            outcome.disputed[turn] = HUNG
        for turn in sorted(verdicts.outdated & outcome.disputed.keys()):
            note("warnings", f"a label of turn {turn} changed after its verdict; send it out again")
        if (changed := self._keep_accepted(scheme, dialogue, outcome)) and changed != tainted:
            note("changed", f"{_turns(changed)} would now be decided otherwise")
        if outcome.disputed and self.discard_disputed:
            turn, reason = min(outcome.disputed.items())
            return self._discard(dialogue, f"no consensus at turn {turn}: {reason}")
        if outcome.lacking:
            note("waiting", f"{_turns(outcome.lacking)}: too few labels for the rule {self.rule}")
        if outcome.disputed and scheme.carried:
            self.counts["held_back"] += len(turns) - len(outcome.disputed) - len(outcome.lacking)
        self._record_disputes(dialogue, tracks, outcome.disputed)
        chosen = [self._label(dialogue, turn, choice) for turn, choice in outcome.chosen.items()]
        accept_labels(self.workspace, self.decision, chosen)
        self.counts["accepted"] += len(chosen)
        return None

    def _by_excluded(self, scheme: Scheme, dialogue: Dialogue) -> list[int]:
        """The accepted turns with an excluded annotator's values, or on a track with one."""

        def makers(label: Label) -> set[int]:
            parts = label.context.get("from", {}).values()
            return {label.author, *(get_label(self.workspace, part).author for part in parts)}

        if not self.excluded:
            return []
        standing, decided = accepted_labels(self.workspace, dialogue.id), self._decided(dialogue)
        found = {turn for turn in decided if makers(standing[turn]).intersection(self.excluded)}
        return sorted(decided if found and scheme.carried else found)

    def _decided(self, dialogue: Dialogue) -> set[int]:
        """The turns that are accepted by a rule, and not by import."""
        rows = self.workspace.db.execute(
            "SELECT a.turn, d.rule FROM accepted a JOIN decisions d ON d.id = a.decision "
            "WHERE a.dialogue = ?",
            [dialogue.id],
        )
        return {row["turn"] for row in rows if row["rule"] in RULES}

    def _would_spoil(self, dialogue: Dialogue) -> bool:
        imported = self.workspace.db.execute(
            "SELECT 1 FROM accepted a JOIN decisions d ON d.id = a.decision "
            "WHERE a.dialogue = ? AND d.rule = 'import'",
            [dialogue.id],
        )
        return imported.fetchone() is not None and is_simulated(self.workspace)

    def _still_working(self, dialogue: Dialogue) -> list[str]:
        rows = self.workspace.db.execute(
            "SELECT DISTINCT p.annotator FROM tasks t JOIN projects p ON p.id = t.project "
            "WHERE t.dialogue = ? AND t.mode IN ('prefilled', 'blind', 'unfilled') "
            "AND t.withdrawn_at IS NULL AND NOT EXISTS (SELECT 1 FROM answers WHERE task = t.id)",
            [dialogue.id],
        )
        return [self.names[row[0]] for row in rows if row[0] in self.names]

    def _tracks(self, scheme: Scheme, dialogue: Dialogue) -> list[Votes]:
        """One for each annotator: their longest, and of those their newest."""
        tracks = round_tracks(current_labels(self.workspace, dialogue.id), self.names)
        best = {track[0].author: track for track in sorted(tracks, key=len)}
        return [
            {label.turn: Vote(label, views[label.turn]) for label in track}
            for _, track in sorted(best.items())
            for views in [views_of(scheme, dialogue, track_of(track))]
        ]

    def _keep_accepted(self, scheme: Scheme, dialogue: Dialogue, outcome: Outcome) -> list[int]:
        """Take what is accepted already out of the outcome, and give the turns contradicted."""
        standing, decided = accepted_labels(self.workspace, dialogue.id), self._decided(dialogue)
        same = {
            t for t in decided & {*outcome.chosen} if outcome.chosen[t].values == standing[t].values
        }
        changed = sorted(decided & {*outcome.chosen, *outcome.disputed} - same)
        outcome.lacking = [turn for turn in outcome.lacking if turn not in decided]
        # A track that stops short would leave the later accepted turns built on another one.
        cut = scheme.carried and outcome.chosen and max(standing, default=0) > max(outcome.chosen)
        frozen = set() if self.revise else set(changed)
        if scheme.carried and (frozen or cut):
            outcome.chosen, outcome.disputed = {}, {}
        outcome.chosen = {t: c for t, c in outcome.chosen.items() if t not in same | frozen}
        outcome.disputed = {t: why for t, why in outcome.disputed.items() if t not in frozen}
        if not (outcome.disputed and self.discard_disputed):
            self.counts["replaced"] += len(outcome.chosen.keys() & standing.keys())
        return sorted(frozen)

    def _record_disputes(
        self, dialogue: Dialogue, tracks: Sequence[Votes], reasons: Mapping[int, str]
    ) -> None:
        """A dispute that is open on the same labels for the same reason stays as it is."""
        new = {
            turn: (reason, sorted(track[turn].label.id for track in tracks if turn in track))
            for turn, reason in reasons.items()
        }
        for old in self.open[dialogue.id]:
            if new.get(old.turn) == (old.reason, old.candidates):
                del new[old.turn]
            else:
                settle_dispute(self.workspace, self.decision, old.id)
        for turn, (reason, candidates) in sorted(new.items()):
            add_dispute(self.workspace, self.decision, dialogue.id, turn, reason, candidates)

    def _discard(self, dialogue: Dialogue, reason: str) -> None:
        self.workspace.db.execute(
            "INSERT INTO discards (dialogue, decision, reason) VALUES (?, ?, ?)",
            [dialogue.id, self.decision, reason],
        )
        self._record_disputes(dialogue, [], {})
        self.notes["discarded"].append(Notice(dialogue.id, reason))

    def _label(self, dialogue: Dialogue, turn: int, choice: Choice) -> int:
        """An annotator's own label if it holds the chosen values, or else one put together.

        That one is nobody's own work, so its author is `consensus`, which like an import has
        labels and no tasks. Its context names the label behind each field.
        """
        for label in choice.sources.values():
            if label.values == choice.values:
                return label.id
        known = authors(self.workspace)
        if all(known[label.author].origin == "people" for label in choice.sources.values()):
            author = ensure_author(self.workspace, "consensus", "import", "people")
        else:
            author = ensure_author(self.workspace, "simulated-consensus", "import", "model")
        return add_label(
            *(self.workspace, dialogue.id, turn, author.id, choice.values),
            saw=next((label.saw for label in choice.sources.values() if label.saw), None),
            context={"from": {name: label.id for name, label in choice.sources.items()}},
        )


def _turns(numbers: Sequence[int]) -> str:
    return f"turn{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
