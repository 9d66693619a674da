"""Each dialogue's outcome: deciding it, keeping it, and reading what is accepted.

A stored outcome is only a cache. Triggers mark it as changed when the dialogue's evidence changes,
and then nothing of the dialogue is accepted until it is decided again.

The labels of an accepted run are published, but nobody checked them. So the readers here leave them
out unless asked `with_runs`, and nothing learns from them, or is scored or examined against them.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace

from annotate.workspace.database import Workspace, to_json
from annotate.workspace.dialogues import get_dialogue, schemes_present
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import Author, Origin, add_label, ensure_author, get_labels
from schemas.consensus.decision import decide
from schemas.consensus.evidence import Evidence, Policy
from schemas.consensus.outcome import RUN, SET, FieldOutcome, Outcome
from schemas.dialogue import Dialogue, Values
from schemas.labels import UNSTORED, Label, answered_fields, given_in
from schemas.origins import Combined
from schemas.versions import Versions

MIXED_AUTHORS = {"people": "consensus", "model": "partly-model", "unknown": "partly-unknown"}
SIMULATED_AUTHORS = "simulated-consensus"
"""Whom a turn is credited to when its fields come from several authors, by their origin."""


def decide_and_store(
    reader: EvidenceReader, dialogue: Dialogue, accept: int | None = None
) -> Outcome:
    """Decide a dialogue from its present evidence, and keep the outcome.

    `accept` is the number of the `qc accept` that does so, if one does.
    """
    db, evidence = reader.workspace.db, reader.read(dialogue)
    outcome = decide(evidence, reader.policy)
    due = accept is None and any(x.author not in reader.policy.screened for x in evidence.answers)
    db.execute(
        "INSERT INTO outcomes (dialogue, due, discarded) VALUES (?1, ?2, ?3) "
        "ON CONFLICT DO UPDATE SET changed = 0, due = ?2, discarded = ?3, "
        "taken_in_by = iif(changed, ?4, taken_in_by)",
        [dialogue.id, due, outcome.discarded, accept],
    )
    db.execute("DELETE FROM turn_outcomes WHERE dialogue = ?", [dialogue.id])
    reasons, disputes, waiting = outcome.reasons(), outcome.disputes(), outcome.waiting()
    credits = _credits(reader, evidence, outcome)
    db.executemany(
        "INSERT INTO turn_outcomes VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            (
                dialogue.id,
                turn,
                to_json({name: _as_list(one) for name, one in fields.items()}),
                credits.get(turn),
                reasons.get(turn),
                disputes.get(turn),
                waiting.get(turn),
            )
            for turn, fields in outcome.turns.items()
        ],
    )
    return outcome


def outcome_once_seen(evidence: Evidence, policy: Policy) -> Outcome:
    """Return what the next `qc accept` would make of this evidence, and store nothing."""
    everyone = frozenset(label.author for label in evidence.answers)
    return decide(evidence, replace(policy, screened=everyone))


def decide_now(workspace: Workspace, dialogue: Dialogue) -> Outcome:
    """Decide one dialogue at once, under the policy in force, as an edit or an import does."""
    return decide_and_store(EvidenceReader(workspace, dialogue.scheme), dialogue)


def refresh_outcomes(workspace: Workspace, scheme: str | None = None) -> None:
    """Decide the unchanged dialogues again, and forget what the changed ones held.

    Call it when the same evidence reads differently: after a new version of the scheme, after
    personal details were replaced, or under another policy.
    """
    for one in schemes_present(workspace, scheme):
        reader = EvidenceReader(workspace, one.name)
        for name, changed in stored_dialogues(workspace, one.name).items():
            if not changed:
                decide_and_store(reader, get_dialogue(workspace, name))
    workspace.db.execute(
        "UPDATE turn_outcomes SET fields = '{}' "
        "WHERE dialogue IN (SELECT dialogue FROM outcomes WHERE changed)"
    )


def mark_changed(workspace: Workspace, dialogue_ids: Iterable[str]) -> None:
    """Take back these dialogues' outcomes until the next `qc accept`, and forget their values."""
    keys = [(name,) for name in dialogue_ids]
    workspace.db.executemany("UPDATE outcomes SET changed = 1 WHERE dialogue = ?", keys)
    workspace.db.executemany("UPDATE turn_outcomes SET fields = '{}' WHERE dialogue = ?", keys)


def forget_outcome(workspace: Workspace, dialogue_id: str) -> None:
    """Make a dialogue's evidence new to the next `qc accept`."""
    key = [dialogue_id]
    workspace.db.execute("UPDATE outcomes SET changed = 1, discarded = '' WHERE dialogue = ?", key)
    workspace.db.execute("DELETE FROM turn_outcomes WHERE dialogue = ?", key)


def add_empty_outcomes(workspace: Workspace, dialogue_ids: Iterable[str]) -> None:
    """Make `stored_dialogues` list these dialogues, which may have nothing but a run's drafts."""
    keys = [(name,) for name in dialogue_ids]
    workspace.db.executemany("INSERT OR IGNORE INTO outcomes (dialogue) VALUES (?)", keys)


def stored_dialogues(workspace: Workspace, scheme: str) -> dict[str, bool]:
    """Return, in import order, each dialogue that has evidence, and whether that has changed."""
    rows = workspace.db.execute(
        "SELECT id, changed FROM outcomes JOIN dialogues ON id = dialogue WHERE scheme = ? "
        "ORDER BY seq",
        [scheme],
    )
    return {name: bool(changed) for name, changed in rows}


def unchanged_dialogues(workspace: Workspace) -> set[str]:
    """Return the dialogues of all schemes whose stored outcome still holds."""
    return {
        row[0] for row in workspace.db.execute("SELECT dialogue FROM outcomes WHERE NOT changed")
    }


def dialogues_taken_in(workspace: Workspace, accept: int) -> list[str]:
    """Return the dialogues whose present evidence was first seen by that `qc accept`."""
    rows = workspace.db.execute("SELECT dialogue FROM outcomes WHERE taken_in_by = ?", [accept])
    return [row[0] for row in rows]


def dialogues_labelled_by(workspace: Workspace, people: Iterable[int]) -> list[str]:
    """Return the dialogues that any of those people labelled or judged."""
    rows = workspace.db.execute(
        "SELECT dialogue FROM labels WHERE author IN (SELECT value FROM json_each(?1)) UNION "
        "SELECT dialogue FROM verdicts WHERE judge IN (SELECT value FROM json_each(?1))",
        [to_json(list(people))],
    )
    return [row[0] for row in rows]


def outcome_of(workspace: Workspace, dialogue_id: str, *, with_runs: bool = False) -> Outcome:
    """Return a dialogue's outcome. It is empty if the evidence has changed since it was decided."""
    outcome = _read_outcome(workspace, dialogue_id, "current_turn_outcomes")
    reasons = (one.reason for own in outcome.turns.values() for one in own.values())
    if with_runs or RUN not in reasons:
        return outcome
    scheme = workspace.scheme(get_dialogue(workspace, dialogue_id).scheme)
    return outcome.without_runs([field.name for field in scheme.belief_fields])


def last_outcome(workspace: Workspace, dialogue_id: str) -> Outcome:
    """Return the outcome that was stored last, even if it no longer holds, to say what changed."""
    return _read_outcome(workspace, dialogue_id, "turn_outcomes")


def _read_outcome(workspace: Workspace, dialogue_id: str, table: str) -> Outcome:
    db, key = workspace.db, [dialogue_id]
    rows = db.execute(f"SELECT turn, fields FROM {table} WHERE dialogue = ? ORDER BY turn", key)
    turns = {
        turn: {name: FieldOutcome(*one) for name, one in json.loads(fields).items()}
        for turn, fields in rows
    }
    discarded = db.execute("SELECT reason FROM discarded WHERE dialogue = ?", key).fetchone()
    return Outcome(turns, discarded[0] if discarded else "")


def accepted_values(workspace: Workspace, dialogue_id: str) -> dict[int, Values]:
    """Return a dialogue's accepted values by turn. A field that is not accepted is absent."""
    return outcome_of(workspace, dialogue_id).values()


def accepted_labels(
    workspace: Workspace, dialogue_id: str, *, with_runs: bool = False
) -> dict[int, Label]:
    """Return one label for each accepted turn, which holds all its accepted values.

    It is a stored label where one has exactly those values. Otherwise it is put together, has the
    id UNSTORED, and names the label behind each field in `sources`.
    """
    query = (
        "SELECT turn, author, scheme FROM published JOIN dialogues ON id = dialogue WHERE id = ?"
    )
    rows = workspace.db.execute(query, [dialogue_id]).fetchall()
    if not rows:
        return {}
    accepted = outcome_of(workspace, dialogue_id, with_runs=with_runs).fields("accepted")
    labels = get_labels(workspace, _label_ids(accepted))
    versions, credits = workspace.schemes.versions(rows[0]["scheme"]), {r[0]: r[1] for r in rows}
    return {n: _whole_label(versions, own, labels, credits[n]) for n, own in accepted.items()}


def stored_label(workspace: Workspace, label: Label) -> Label:
    """Return an accepted label with an id, so that a task can show it. It is stored if need be."""
    if label.id != UNSTORED:
        return label
    number = add_label(
        workspace,
        label.dialogue,
        label.turn,
        label.author,
        label.stored,
        saw=label.saw,
        origin=label.origin,
        version=label.version,
    )
    return replace(label, id=number)


def discarded_dialogues(workspace: Workspace) -> dict[str, str]:
    """Return the reason for each discarded dialogue, in import order."""
    rows = workspace.db.execute(
        "SELECT dialogue, reason FROM discarded JOIN dialogues ON id = dialogue ORDER BY seq"
    )
    return {row["dialogue"]: row["reason"] for row in rows}


def changed_dialogues(workspace: Workspace, scheme: str) -> dict[str, int]:
    """Return the dialogues whose evidence changed after turns were accepted, and how many."""
    rows = workspace.db.execute(
        "SELECT d.id, count(*) FROM outcomes o JOIN dialogues d ON d.id = o.dialogue "
        "JOIN turn_outcomes t ON t.dialogue = d.id "
        "WHERE o.changed AND t.accepted IS NOT NULL AND d.scheme = ? GROUP BY d.id ORDER BY d.seq",
        [scheme],
    )
    return dict(map(tuple, rows))


def disputed_turns(
    workspace: Workspace, scheme: str, *, changed: bool = False
) -> dict[str, dict[int, str]]:
    """Return the reason for each open dispute, by dialogue in import order and then by turn.

    With `changed`, return instead the disputes of dialogues whose evidence has changed since.
    """
    found: dict[str, dict[int, str]] = {}
    for name, turn, reason in workspace.db.execute(
        "SELECT d.id, t.turn, t.disputed FROM turn_outcomes t "
        "JOIN dialogues d ON d.id = t.dialogue "
        "JOIN outcomes o ON o.dialogue = d.id WHERE t.disputed IS NOT NULL AND d.scheme = ? "
        "AND o.changed = ? ORDER BY d.seq, t.turn",
        [scheme, changed],
    ):
        found.setdefault(name, {})[turn] = reason
    return found


def _as_list(one: FieldOutcome) -> list[object]:
    return [one.state, one.reason, one.value, one.label, one.gave, one.answered]


def _label_ids(accepted: Mapping[int, Mapping[str, FieldOutcome]]) -> set[int]:
    return {one.label for own in accepted.values() for one in own.values() if one.label}


def _credits(reader: EvidenceReader, evidence: Evidence, outcome: Outcome) -> dict[int, int]:
    """Return whom each accepted turn is credited to: the lead, its one author, or a group."""
    author_of = {label.id: label.author for label in evidence.every_label()}
    credits = {}
    for turn, fields in outcome.fields("accepted").items():
        edits = [one.label or 0 for one in fields.values() if one.reason == SET]
        drafts = [one.label or 0 for one in fields.values() if one.reason == RUN]
        behind = [max(edits), *drafts] if edits else [one.label or 0 for one in fields.values()]
        makers = {author_of[label] for label in behind}
        if len(makers) > 1:
            makers = {group_author(reader.workspace, [reader.authors[one] for one in makers])}
        credits[turn] = makers.pop()
    return credits


def group_author(workspace: Workspace, makers: list[Author]) -> int:
    """Return the author who stands for several, in a turn whose fields come from all of them."""
    if any(one.kind == "annotator" and one.origin == "model" for one in makers):
        return ensure_author(workspace, SIMULATED_AUTHORS, "import", "model").id
    origin: Origin = next((one.origin for one in makers if one.origin != "people"), "people")
    return ensure_author(workspace, MIXED_AUTHORS[origin], "import", origin).id


def _whole_label(
    versions: Versions, fields: Mapping[str, FieldOutcome], labels: Mapping[int, Label], author: int
) -> Label:
    sources = {name: labels[one.label or 0] for name, one in fields.items()}
    main = next((x for x in sources.values() if x.author == author), next(iter(sources.values())))
    values = {name: one.value for name, one in fields.items()}
    is_whole = (
        all(label is main for label in sources.values())
        and all(main.values.get(name) == value for name, value in values.items())
        and all(main.values.get(name) is None for name in main.values.keys() - values.keys())
        and values.keys() >= {*answered_fields(versions, main)}
    )
    if is_whole and main.author == author and all(one.reason != SET for one in fields.values()):
        return main
    newest = versions.newest.version
    given = {name: given_in(versions, label)[name] for name, label in sources.items()}
    last = max(given.values())
    # A field that came after all these labels is unanswered, and not left empty.
    later = [f.name for f in versions.newest.fields if f.name not in versions.descents(last)]
    older = {name: n for name, n in given.items() if n < newest} | dict.fromkeys(later, last)
    origin = Combined(
        mode=main.origin.mode if main.author == author else None,
        whole_dialogue=any(label.origin.whole_dialogue for label in sources.values()),
        sources={name: label.id for name, label in sources.items()},
        older=older,
    )
    return Label(
        id=UNSTORED,
        dialogue=main.dialogue,
        turn=main.turn,
        author=author,
        round=main.round if main.author == author else None,
        values=values,
        confidence={},
        saw=next((label.saw for label in sources.values() if label.saw), None),
        origin=origin,
        given_at=max(label.given_at for label in sources.values()),
        version=newest,
        stored=values,
    )
