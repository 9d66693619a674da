"""The lead's choices, each of which can be undone: policies, edits and imports."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypedDict

from pydantic import BaseModel, TypeAdapter

from annotate.workspace.database import Workspace, now, to_json
from annotate.workspace.labels import add_label
from schemas.consensus.evidence import Policy
from schemas.dialogue import Values
from schemas.origins import Edited

_POLICY = TypeAdapter(Policy)
_POLICIES = "SELECT policy FROM policies p JOIN standing_decisions d ON d.id = p.decision"


class DecisionDetails(TypedDict, total=False):
    scheme: str | None
    why: str
    corpus: str
    layout: str


@dataclass(frozen=True)
class Decision:
    id: int
    rule: str
    """`set` for an edit, `import` for an import, and the rule of the vote for a policy."""


class StoredInheritance(BaseModel):
    """A `schemas.consensus.evidence.Inheritance`, with ids in place of its labels."""

    answers: list[int] = []
    labels: dict[int, int] = {}
    reasons: dict[int, str] = {}
    disputes: dict[int, dict[str, str]] = {}
    rule: tuple[str, bool] | None = None
    discarded: str = ""
    decided_at: str = ""


def add_decision(workspace: Workspace, rule: str, details: DecisionDetails) -> int:
    """Record a choice of the lead's, and return its number."""
    row = workspace.db.execute(
        "INSERT INTO decisions (rule, details, made_at) VALUES (?, ?, ?) RETURNING id",
        [rule, to_json(details), now()],
    ).fetchone()
    return int(row["id"])


def standing_decision(workspace: Workspace, number: int | None = None) -> Decision | None:
    """Return the decision of that number, or else the newest, unless it was undone."""
    row = workspace.db.execute(
        "SELECT id, rule FROM standing_decisions WHERE id = coalesce(?, id) ORDER BY id DESC",
        [number],
    ).fetchone()
    return Decision(**row) if row else None


def undo_decision(workspace: Workspace, decision: int) -> None:
    workspace.db.execute("UPDATE decisions SET undone_at = ? WHERE id = ?", [now(), decision])


def dialogues_reached(workspace: Workspace, decision: int) -> list[str]:
    """Return the dialogues to which a decision added evidence."""
    tables = ("decision_labels", "discards", "inheritances", "verdicts")
    query = " UNION ".join(f"SELECT dialogue FROM {name} WHERE decision = ?1" for name in tables)
    return [row[0] for row in workspace.db.execute(query, [decision])]


def policy_of(workspace: Workspace, scheme: str | None = None) -> Policy:
    """Return the policy in force for a scheme.

    Exclusions and trust are about people, so the newest choice holds in every scheme. A scheme
    that was never accepted takes the newest rule too.
    """
    newest = workspace.db.execute(f"{_POLICIES} ORDER BY d.id DESC").fetchone()
    own = workspace.db.execute(
        f"{_POLICIES} WHERE scheme = ? ORDER BY d.id DESC", [scheme]
    ).fetchone()
    last = _POLICY.validate_json(newest[0]) if newest else Policy()
    policy = _POLICY.validate_json(own[0]) if own else Policy(last.rule, last.any_wording)
    return replace(policy, excluded=last.excluded, trusted=last.trusted)


def has_policy(workspace: Workspace, scheme: str) -> bool:
    """Tell whether `qc accept` has been run on the scheme, and not undone."""
    return bool(workspace.db.execute(f"{_POLICIES} WHERE scheme = ?", [scheme]).fetchone())


def add_policy(workspace: Workspace, decision: int, scheme: str, policy: Policy) -> None:
    workspace.db.execute(
        "INSERT INTO policies VALUES (?, ?, ?)",
        [decision, scheme, _POLICY.dump_json(policy).decode()],
    )


def add_decision_labels(
    workspace: Workspace,
    decision: int,
    role: Literal["edit", "corpus", "answer"],
    label_ids: Iterable[int],
) -> None:
    """Make stored labels count, in that role, until the decision is undone."""
    workspace.db.executemany(
        "INSERT OR IGNORE INTO decision_labels SELECT dialogue, ?, id, ? FROM labels WHERE id = ?",
        [(decision, role, label_id) for label_id in label_ids],
    )


def add_edits(
    workspace: Workspace,
    decision: int,
    dialogue_id: str,
    author: int,
    edits: Mapping[int, Values],
    origin: Edited,
) -> None:
    """Store edits by turn, in the form that `schemas.consensus.edits` describes."""
    added = [
        add_label(workspace, dialogue_id, turn, author, values, origin=origin)
        for turn, values in edits.items()
    ]
    add_decision_labels(workspace, decision, "edit", added)


def add_discard(workspace: Workspace, decision: int, dialogue_id: str, reason: str = "") -> None:
    """Discard a dialogue for that reason. With none, it is discarded while it has a dispute."""
    workspace.db.execute(
        "INSERT OR REPLACE INTO discards VALUES (?, ?, ?)", [dialogue_id, decision, reason]
    )


def add_inheritance(
    workspace: Workspace, decision: int, dialogue_id: str, inheritance: StoredInheritance
) -> None:
    workspace.db.execute(
        "INSERT OR REPLACE INTO inheritances VALUES (?, ?, ?)",
        [dialogue_id, decision, inheritance.model_dump_json(exclude_defaults=True)],
    )


def inheritance_of(workspace: Workspace, dialogue_id: str) -> StoredInheritance | None:
    row = workspace.db.execute(
        "SELECT inheritance FROM inheritances i JOIN standing_decisions d ON d.id = i.decision "
        "WHERE dialogue = ? ORDER BY d.id DESC",
        [dialogue_id],
    ).fetchone()
    return StoredInheritance.model_validate_json(row[0]) if row else None


def add_verdict(
    workspace: Workspace,
    dialogue_id: str,
    turn: int,
    judge: int,
    given_at: str,
    *,
    judged: Iterable[int],
    chosen: int | None = None,
    written: Iterable[int] = (),
    answer: int | None = None,
    decision: int | None = None,
) -> None:
    """Store a `Verdict`. It comes from a pulled `answer`, or from the `decision` to import it."""
    workspace.db.execute(
        "INSERT INTO verdicts (dialogue, turn, judge, given_at, judged, chosen, written, answer, "
        "decision) "
        "VALUES (:dialogue, :turn, :judge, :at, :judged, :chosen, :written, :answer, :by)",
        {
            "dialogue": dialogue_id,
            "turn": turn,
            "judge": judge,
            "at": given_at,
            "judged": to_json(sorted(judged)),
            "chosen": chosen,
            "written": to_json(list(written)),
            "answer": answer,
            "by": decision,
        },
    )
