"""Converting the acceptances of formats 1 and 2 into evidence, once, when a workspace is opened.

An import's labels become a finished corpus, and the lead's labels become edits. What was voted or
judged becomes the dialogue's inheritance. It keeps its values and its credit for as long as the
answers from which it was decided stand, and the rule stays the same.
"""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

from annotate.rounds.answer_labels import renew_labels
from annotate.rounds.format_1_answers import conventions_of
from annotate.rounds.kinds.outdated import asked_again
from annotate.rounds.verdicts import record_verdict
from annotate.workspace import decisions
from annotate.workspace.answers import counted_answer
from annotate.workspace.database import Workspace, to_json, utc_time
from annotate.workspace.dialogues import get_dialogue, group_of, schemes_present
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.label_history import all_labels
from annotate.workspace.labels import add_label, first_given, get_label
from annotate.workspace.outcomes import decide_and_store, group_author
from annotate.workspace.rounds import all_rounds, projects_of
from annotate.workspace.tasks import dialogues_of, exposure_of, tasks_in_mode, tasks_of
from annotate.workspace.whole_turns import inherited_reason, store_edit
from schemas.consensus.evidence import RULES, WHOLE, Evidence, Policy
from schemas.consensus.outcome import DISCARDED_BY_JUDGE, IMPORTED, SET
from schemas.dialogue import Dialogue, Values
from schemas.labels import Label
from schemas.origins import Combined, Mode
from schemas.versions import Versions

_WITH_EVIDENCE = (
    "SELECT id FROM dialogues d WHERE scheme = ? AND (id IN (SELECT dialogue FROM old_discarded) "
    "OR id IN (SELECT dialogue FROM old_acceptances) OR EXISTS (SELECT 1 FROM labels l JOIN "
    "authors a ON a.id = l.author WHERE l.dialogue = d.id AND a.kind != 'run')) ORDER BY seq"
)
_FROM_A_DATASET = "tomkit-dataset"
"""The `layout` in a decision's details that marks it as imported with a tomkit dataset."""


def convert_acceptances(workspace: Workspace) -> int:
    """Convert an older workspace's accepted labels into evidence and outcomes.

    It returns the number of turns that are no longer accepted, as their answers had been taken
    back.
    """
    _complete_labels(workspace)
    for scheme in schemes_present(workspace):
        _join_beliefs_again(workspace, scheme.name)
    _store_verdicts(workspace)
    rows = workspace.db.execute("SELECT id, rule, details FROM standing_decisions").fetchall()
    imported = {r["id"] for r in rows if json.loads(r["details"]).get("layout") == _FROM_A_DATASET}
    for row in rows:
        if row["rule"] in RULES and row["id"] not in imported:
            _store_policy(workspace, row)
    for scheme in schemes_present(workspace):
        reader = EvidenceReader(workspace, scheme.name)
        for (name,) in workspace.db.execute(_WITH_EVIDENCE, [scheme.name]).fetchall():
            _Conversion(reader, get_dialogue(workspace, name), imported).run()
    return int(workspace.db.execute("SELECT count(*) FROM upgrade_losses").fetchone()[0])


def _complete_labels(workspace: Workspace) -> None:
    """Give each label its time, and each answer to an outdated task the fields that were asked."""
    db = workspace.db
    db.create_function("utc_time", 1, utc_time, deterministic=True)
    trigger = db.execute("SELECT sql FROM sqlite_schema WHERE name = 'labels_never_change'")
    recreate = trigger.fetchone()[0]
    db.execute("DROP TRIGGER labels_never_change")
    db.execute(
        "UPDATE labels SET given_at = utc_time(coalesce((SELECT answered_at FROM answers "
        "WHERE id = json_extract(labels.context, '$.answer')), created_at))"
    )
    rounds = {round_.id: round_ for round_ in all_rounds(workspace)}
    for task, round_id, _ in tasks_in_mode(workspace, Mode.OUTDATED):
        round_, dialogue = rounds[round_id], get_dialogue(workspace, task.dialogue)
        then = Versions(workspace.schemes.versions(round_.scheme).all[: round_.version])
        again = {}
        for turn in task.turns:
            saw = task.label_filled_at(turn)
            shown = [get_label(workspace, saw)] if saw else []
            shown = [replace(x, values=then.read(x.stored, x.version)) for x in shown]
            filled = task.label_question.filled_at(turn)
            again[turn] = asked_again(then, dialogue.turn(turn), shown, filled)
            db.execute(
                "UPDATE labels SET context = json_set(context, '$.asked', json(?)) "
                "WHERE dialogue = ? AND turn = ? AND json_extract(context, '$.task') = ?",
                [json.dumps(again[turn]), dialogue.id, turn, task.id],
            )
        shown_now, _ = task.question.but(asked_again=again).columns()
        db.execute("UPDATE tasks SET shown = ? WHERE id = ?", [to_json(shown_now), task.id])
    db.execute(recreate)


def _join_beliefs_again(workspace: Workspace, scheme: str) -> None:
    """Make labels anew from the answers whose beliefs format 1 had linked by similar wording."""
    for round_ in all_rounds(workspace, scheme):
        if round_.kind != "correction" or not conventions_of(round_).beliefs_by_turn:
            continue
        for project in projects_of(workspace, round_.id):
            revealed = exposure_of(workspace, project.name).revealed
            for name in dialogues_of(workspace, project.id):
                since = revealed.get(group_of(workspace, name))
                renew_labels(workspace, round_, project, name, since, versions={})


def _store_verdicts(workspace: Workspace) -> None:
    """Store a verdict for each judge's answer, which earlier formats read only while accepting."""
    for round_ in all_rounds(workspace):
        for project in projects_of(workspace, round_.id) if round_.kind == "adjudication" else ():
            for task in tasks_of(workspace, project.id):
                if answer := counted_answer(workspace, task.id):
                    record_verdict(workspace, round_, project, task, answer)


def _store_policy(workspace: Workspace, decision: sqlite3.Row) -> None:
    """Store the voting rule and the exclusions of an old `qc accept` as each scheme's policy."""
    details = json.loads(decision["details"])
    excluded = frozenset(details.get("excluded", ()))
    policy = Policy(decision["rule"], details.get("any_wording", False), excluded)
    for scheme in schemes_present(workspace, details.get("scheme")):
        decisions.add_policy(workspace, decision["id"], scheme.name, policy)


class _Conversion:
    """Converts one dialogue's old acceptances, edits, disputes and discards into evidence."""

    def __init__(self, reader: EvidenceReader, dialogue: Dialogue, imported: set[int]) -> None:
        """Load the dialogue's labels. `imported` has the ids of decisions that came
        with a dataset.
        """
        self._reader, self._workspace, self._dialogue = reader, reader.workspace, dialogue
        self._imported, self._scheme = imported, reader.workspace.scheme(dialogue.scheme)
        self._labels = {label.id: label for label in all_labels(self._workspace, dialogue.id)}

    def run(self) -> None:
        """Convert the dialogue, decide it again, and record the turns that are no
        longer accepted.
        """
        workspace, name = self._workspace, self._dialogue.id
        beneath: dict[int, sqlite3.Row] = {}
        edits: list[sqlite3.Row] = []
        for row in self._rows("SELECT * FROM old_acceptances WHERE dialogue = ? ORDER BY decision"):
            if row["rule"] == IMPORTED:
                decisions.add_decision_labels(workspace, row["decision"], "corpus", [row["label"]])
            if row["rule"] == SET:
                edits.append(row)
            else:
                beneath[row["turn"]] = row
                edits = [edit for edit in edits if edit["turn"] != row["turn"]]
        labels = {turn: self._labels[row["label"]] for turn, row in beneath.items()}
        for edit in edits:
            if edit["turn"] not in beneath and (rest := self._taken_over(edit)):
                beneath[edit["turn"]], labels[edit["turn"]] = edit, rest
        self._convert_edits(edits, {turn: label.values for turn, label in labels.items()})
        self._inherit(beneath, labels)
        accepted = decide_and_store(self._reader, self._dialogue).values()
        for row in self._rows("SELECT turn, label FROM old_accepted WHERE dialogue = ?"):
            values, now = self._labels[row["label"]].values, accepted.get(row["turn"], {})
            if any(value is not None and field not in now for field, value in values.items()):
                workspace.db.execute(
                    "INSERT INTO upgrade_losses VALUES (?, ?)", [name, row["turn"]]
                )
        # The next `qc accept` has work only where answers had not been decided before.
        workspace.db.execute(
            "UPDATE outcomes SET due = EXISTS (SELECT 1 FROM turn_outcomes WHERE dialogue = ?1 "
            "AND waiting = 'new') WHERE dialogue = ?1",
            [name],
        )

    def _rows(self, query: str) -> list[sqlite3.Row]:
        return self._workspace.db.execute(query, [self._dialogue.id]).fetchall()

    def _taken_over(self, edit: sqlite3.Row) -> Label | None:
        """Store as a label the fields that a lead's edit copied from other labels, and return it.

        It is for a turn that had no accepted label. The result is None if the edit copied nothing.
        """
        label = self._labels[edit["label"]]
        if not (kept := label.sources):
            return None
        makers = {x.author for x in first_given(self._workspace, label).values()}
        author = group_author(self._workspace, [self._reader.authors[one] for one in makers])
        values = {name: value for name, value in label.stored.items() if name in kept}
        number = add_label(
            self._workspace,
            label.dialogue,
            label.turn,
            author,
            values,
            origin=Combined(sources=kept, older=label.origin.older),
            version=label.version,
        )
        return get_label(self._workspace, number)

    def _convert_edits(self, edits: list[sqlite3.Row], before: dict[int, Values]) -> None:
        """Store the lead's old edits, which held whole turns, as edits of only the
        changed fields.
        """
        for decision, rows in groupby(edits, lambda row: row["decision"]):
            labels = {row["turn"]: self._labels[row["label"]] for row in rows}
            after = before | {turn: label.values for turn, label in labels.items()}
            first = next(iter(labels.values()))
            store_edit(self._workspace, decision, self._dialogue, first, before, after, labels)
            before = after

    def _inherit(self, beneath: Mapping[int, sqlite3.Row], labels: Mapping[int, Label]) -> None:
        """Store what was voted, judged, disputed or discarded as the dialogue's inheritance."""
        evidence, policy = self._reader.read(self._dialogue), self._reader.policy
        disputes = self._rows("SELECT * FROM old_disputes WHERE dialogue = ?")
        discards = self._rows("SELECT * FROM old_discarded WHERE dialogue = ?")
        for row in discards:
            if row["decision"] in self._imported:
                decisions.add_discard(
                    self._workspace, row["decision"], row["dialogue"], row["reason"]
                )
            elif not row["reason"].endswith(DISCARDED_BY_JUDGE):
                decisions.add_discard(self._workspace, row["decision"], row["dialogue"])
        decided = [row for row in beneath.values() if row["rule"] != IMPORTED]
        if not (rows := [*decided, *disputes, *discards]):
            return
        # An edit must stay undoable by itself, so the inheritance hangs on another decision.
        voted = [row for row in rows if row not in decided or row["rule"] != SET]
        decision = max(row["decision"] for row in voted or rows)
        answers = [label.id for track in evidence.tracks(policy).values() for label in track.labels]
        inheritance = decisions.StoredInheritance(
            answers=answers,
            rule=None if decision in self._imported else (policy.rule, policy.any_wording),
            discarded=discards[-1]["reason"] if discards else "",
        )
        made = self._workspace.db.execute("SELECT made_at FROM decisions WHERE id = ?", [decision])
        inheritance.decided_at = utc_time(made.fetchone()[0])
        for turn, label in labels.items():
            taken_back = self._taken_back(evidence, label)
            # With these as the answers, the function finds that they have changed since.
            inheritance.answers += [part.id for part in taken_back]
            if all(part.origin.mode != Mode.ADJUDICATION for part in taken_back):
                inheritance.labels[turn] = label.id
                inheritance.reasons[turn] = self._reason(evidence, label, beneath[turn]["rule"])
        if self._scheme.belief_fields and inheritance.labels.keys() != labels.keys():
            inheritance.labels.clear()
        for row in (row for row in disputes if row["turn"] not in labels):
            fields = self._scheme.fields_at(self._dialogue.turn(row["turn"]))
            inheritance.disputes[row["turn"]] = {one.name: row["reason"] for one in fields}
        decisions.add_inheritance(self._workspace, decision, self._dialogue.id, inheritance)

    def _reason(self, evidence: Evidence, label: Label, rule: str) -> str:
        chosen = any(
            verdict.chosen == label.author and verdict.turn in (WHOLE, label.turn)
            for verdict in evidence.standing_verdicts(self._reader.policy)
        )
        return inherited_reason(label, self._reader.policy.rule if rule == SET else rule, chosen)

    def _taken_back(self, evidence: Evidence, label: Label) -> list[Label]:
        """Return the labels behind an accepted one that their authors have since changed or
        withdrawn.
        """
        tracks, found = evidence.tracks(self._reader.policy), {}
        parts = dict.fromkeys(label.values, label) | first_given(self._workspace, label)
        for key, part in parts.items():
            name = key.partition(".")[0]
            if self._reader.authors[part.author].kind != "annotator":
                continue
            if part.origin.mode == Mode.ADJUDICATION:
                stands = self._verdict_stands(evidence, part)
            elif (track := tracks.get(part.author)) is None:
                stands = False
            elif (now := track.sources.get((part.turn, name))) is None:
                # They left the field empty, or gave it in a task that did not ask for it.
                stands = track.newest_at(part.turn) is not None
            else:
                # Format 1 made several labels from one answer. That is no change of mind.
                same_answer = (
                    bool(now.answered.answer) and now.answered.answer == part.answered.answer
                )
                earlier = (now.given_at, now.id) < (part.given_at, part.id)
                stands = same_answer or earlier or now.values.get(name) == part.values.get(name)
            if not stands:
                found[part.id] = part
        return list(found.values())

    def _verdict_stands(self, evidence: Evidence, label: Label) -> bool:
        """Tell whether a judge's label is still what they say. One from a dataset has no task."""
        if label.answered.task is None:
            return True
        answer = counted_answer(self._workspace, label.answered.task)
        if answer is None or answer.id == label.answered.answer:
            return answer is not None
        return any(
            (x.author, x.turn, x.stored) == (label.author, label.turn, label.stored)
            for verdict in evidence.verdicts
            for x in verdict.written
        )
