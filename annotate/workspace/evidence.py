"""Reading a dialogue's evidence from the workspace."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from annotate.workspace.database import Workspace, utc_time
from annotate.workspace.decisions import inheritance_of, policy_of
from annotate.workspace.labels import authors, to_label
from annotate.workspace.people import newest_consents
from annotate.workspace.task_records import LABELLING
from schemas.consensus.evidence import Evidence, Inheritance, OptOut, Policy, Verdict
from schemas.dialogue import Dialogue
from schemas.labels import Label
from schemas.origins import Mode
from schemas.tracks import Track


def without_consent(workspace: Workspace) -> frozenset[int]:
    """Return the annotators whose newest answer to the consent text is no."""
    refused = {name for name, one in newest_consents(workspace).items() if not one.agreed}
    return frozenset(a.id for a in authors(workspace, "annotator").values() if a.name in refused)


def unheard_people(workspace: Workspace) -> frozenset[int]:
    """Return those none of whose work counts: they are excluded, or have withdrawn consent."""
    return policy_of(workspace).excluded | without_consent(workspace)


class EvidenceReader:
    """Reads the evidence of one scheme's dialogues. It does not see authors added later."""

    def __init__(self, workspace: Workspace, scheme: str, policy: Policy | None = None) -> None:
        """Start reading a scheme's evidence under the policy in force, or under `policy`."""
        self.workspace = workspace
        self.policy = policy or policy_of(workspace, scheme)
        self.authors = authors(workspace)
        self._versions = workspace.schemes.versions(scheme)
        self._without_consent = without_consent(workspace)
        self._people = {a.id for a in self.authors.values() if a.kind == "annotator"}
        self._simulated = frozenset(n for n in self._people if self.authors[n].origin == "model")

    def tracks(self, dialogue: Dialogue) -> dict[int, Track]:
        """Return each annotator's answer, by author id. These are what the vote counts."""
        return self.read(dialogue).tracks(self.policy)

    def labels_by_round(self, dialogue: Dialogue) -> list[Label]:
        """Return each annotator's newest standing label for each round and turn."""
        return self.read(dialogue).labels_by_round(self.policy)

    def imported_labels(self, dialogue: Dialogue) -> list[Label]:
        """Return each imported corpus's newest label for each turn, whether it counts or not."""
        rows = self.workspace.db.execute(
            "SELECT * FROM labels WHERE id IN (SELECT max(l.id) FROM labels l JOIN authors a "
            "ON a.id = l.author WHERE dialogue = ? AND a.kind = 'import' "
            "AND json_type(l.context, '$.from') IS NULL GROUP BY author, round, turn) "
            "ORDER BY author, round, turn",
            [dialogue.id],
        )
        return [to_label(self.workspace, row) for row in rows]

    def read(self, dialogue: Dialogue) -> Evidence:
        db, key = self.workspace.db, [dialogue.id]
        rows = db.execute(
            "SELECT l.* FROM labels l JOIN authors a ON a.id = l.author WHERE dialogue = ?1 "
            "AND (a.kind != 'run' OR a.id IN (SELECT value FROM json_each(?2)) "
            "  OR EXISTS (SELECT 1 FROM inheritances WHERE dialogue = ?1)) "
            "ORDER BY l.given_at, l.id",
            [dialogue.id, json.dumps(self.policy.runs)],
        )
        labels = {row["id"]: to_label(self.workspace, row) for row in rows}
        decided: dict[str, list[Label]] = defaultdict(list)
        imported_answers = set()
        for label, role, stands in db.execute(
            "SELECT label, role, d.undone_at IS NULL FROM decision_labels x JOIN decisions d "
            "ON d.id = x.decision WHERE dialogue = ? ORDER BY d.id, label",
            key,
        ):
            if stands:
                decided[role].append(labels[label])
            if role == "answer":
                imported_answers.add(label)
        undone = imported_answers - {label.id for label in decided["answer"]}
        discards = db.execute(
            "SELECT reason FROM discards x JOIN standing_decisions d ON d.id = x.decision "
            "WHERE dialogue = ?",
            key,
        ).fetchall()
        evidence = Evidence(
            dialogue,
            self._versions,
            answers=[x for x in labels.values() if self._is_answer(x) and x.id not in undone],
            verdicts=self._verdicts(dialogue.id, labels),
            edits=decided["edit"],
            corpus=decided["corpus"],
            drafts=[label for label in labels.values() if label.author in self.policy.runs],
            inheritance=self._inheritance(dialogue.id, labels),
            without_consent=self._without_consent,
            simulated=self._simulated,
            discard_if_disputed=bool(discards),
            discarded=max((row["reason"] for row in discards), default=""),
        )
        return replace(evidence, **self._tasks(dialogue.id))

    def _is_answer(self, label: Label) -> bool:
        """Tell whether a label is an annotator's own: not a judge's, and not put together."""
        own = label.origin.mode != Mode.ADJUDICATION and not label.sources
        return own and label.author in self._people

    def _verdicts(self, dialogue_id: str, labels: Mapping[int, Label]) -> list[Verdict]:
        rows = self.workspace.db.execute(
            "SELECT * FROM verdicts WHERE dialogue = ? AND (decision IS NULL "
            "OR decision IN (SELECT id FROM standing_decisions)) ORDER BY given_at, id",
            [dialogue_id],
        )
        return [
            Verdict(
                judge=row["judge"],
                turn=row["turn"],
                given_at=row["given_at"],
                judged=_oldest_first(labels[number] for number in json.loads(row["judged"])),
                chosen=row["chosen"],
                written=[labels[number] for number in json.loads(row["written"])],
            )
            for row in rows
        ]

    def _inheritance(self, dialogue_id: str, labels: Mapping[int, Label]) -> Inheritance | None:
        if (stored := inheritance_of(self.workspace, dialogue_id)) is None:
            return None
        return Inheritance(
            answers=[labels[number] for number in stored.answers],
            labels={turn: labels[number] for turn, number in stored.labels.items()},
            reasons=stored.reasons,
            disputes=stored.disputes,
            rule=stored.rule,
            discarded=stored.discarded,
            decided_at=stored.decided_at,
        )

    def _tasks(self, dialogue_id: str) -> dict[str, Any]:
        """Return the evidence that the dialogue's tasks give: opt-outs, and work that is open."""
        opt_outs, labelling, judging = [], set[int](), defaultdict[int, frozenset[int]](frozenset)
        for row in self.workspace.db.execute(
            "SELECT p.annotator, t.turn, t.mode, t.withdrawn_at IS NULL AND NOT EXISTS "
            "  (SELECT 1 FROM answers WHERE task = t.id) AS is_open, (SELECT max(answered_at) "
            "  FROM answers WHERE task = t.id AND status = 'opted_out') AS opted_out_at "
            "FROM tasks t JOIN projects p ON p.id = t.project WHERE t.dialogue = ? "
            "AND (is_open OR opted_out_at IS NOT NULL)",
            [dialogue_id],
        ):
            person, as_judge = row["annotator"], row["mode"] == Mode.ADJUDICATION
            if not as_judge and row["mode"] not in LABELLING:
                continue
            if row["opted_out_at"]:
                opt_outs.append(
                    OptOut(person, row["turn"], utc_time(row["opted_out_at"]), as_judge)
                )
            elif as_judge:
                judging[row["turn"]] |= {person}
            elif row["mode"] != Mode.OUTDATED:  # That asks only for what is unanswered anyway.
                labelling.add(person)
        return {
            "opt_outs": opt_outs,
            "still_labelling": frozenset(labelling),
            "still_judging": dict(judging),
        }


def _oldest_first(labels: Iterable[Label]) -> list[Label]:
    return sorted(labels, key=lambda label: (label.given_at, label.id))
