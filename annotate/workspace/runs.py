"""Storing and reading runs (a model with its prompts) and the pre-tags that they draft."""

import json
from collections.abc import Iterable, Sequence, Set
from dataclasses import asdict, dataclass

from annotate.pretag.taggers.drafts import Draft, Failure, OlderExample
from annotate.workspace.database import Workspace, now, to_json
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import Author, add_label, authors, pretags_of, track_of
from annotate.workspace.outcomes import accepted_labels, discarded_dialogues
from annotate.workspace.twin_choice import training_examples, without_twins
from schemas.dialogue import Dialogue, Example, Values
from schemas.errors import InputError
from schemas.fields import Option
from schemas.labels import given_in

_IMPORTED = (
    "decision_labels x JOIN labels l ON l.id = x.label WHERE x.dialogue = ? AND role = 'corpus'"
)


@dataclass(frozen=True, slots=True)
class Assignment:
    """The turns of one dialogue that a run is to label."""

    dialogue: str
    scheme: str
    turns: frozenset[int]


def start_run(workspace: Workspace, run: Author, scheme: str) -> None:
    """Record that a run has started on a scheme, which makes it that scheme's current run."""
    if current_run(workspace, scheme) != run:
        workspace.db.execute(
            "INSERT INTO run_starts (run, scheme, started_at) VALUES (?, ?, ?)",
            [run.id, scheme, now()],
        )


def runs_of(workspace: Workspace, scheme: str) -> list[Author]:
    """Return the runs that have pre-tags in a scheme, the most recently started first."""
    rows = workspace.db.execute(
        "SELECT run FROM run_starts s WHERE scheme = ? GROUP BY run HAVING EXISTS ("
        "  SELECT 1 FROM labels l JOIN dialogues d ON d.id = l.dialogue"
        "  WHERE l.author = s.run AND d.scheme = s.scheme) ORDER BY max(id) DESC",
        [scheme],
    )
    known = authors(workspace, "run")
    return [known[row["run"]] for row in rows]


def started_on(workspace: Workspace, scheme: str) -> list[Author]:
    """Return every run started on a scheme, even one with no pre-tag, the most recent first."""
    rows = workspace.db.execute(
        "SELECT run FROM run_starts WHERE scheme = ? GROUP BY run ORDER BY max(id) DESC", [scheme]
    )
    known = authors(workspace, "run")
    return [known[row["run"]] for row in rows]


def current_run(workspace: Workspace, scheme: str) -> Author | None:
    """Return the run that was started last on a scheme, even if it has drafted nothing."""
    row = workspace.db.execute(
        "SELECT run FROM run_starts WHERE scheme = ? ORDER BY id DESC LIMIT 1", [scheme]
    ).fetchone()
    return authors(workspace, "run")[row["run"]] if row else None


def find_run(workspace: Workspace, name: str) -> Author:
    """Return the run with this name, or the only run whose name starts so, or raise InputError."""
    runs = list(authors(workspace, "run").values())
    found = [r for r in runs if r.name == name] or [r for r in runs if r.name.startswith(name)]
    if len(found) != 1:
        cause = "More than one run starts with" if found else "There is no run"
        known = ", ".join(run.name for run in found or runs) or "none; run `annotate pretag`"
        raise InputError(f"{cause} {name!r}. Runs: {known}.")
    return found[0]


def source_of(workspace: Workspace, run: Author) -> Author:
    """Return the run from which `run` was calibrated, or `run` itself if it was not calibrated."""
    source = run.details.get("calibrated_from")
    return find_run(workspace, source) if source else run


def related_runs(workspace: Workspace, run: Author) -> set[str]:
    """Return the names of the runs that share drafts with `run`, and its own name.

    A calibrated run has the drafts of its source, and a vote has those of its voters.
    """
    details = {one.name: one.details for one in authors(workspace, "run").values()}

    def drafters(name: str) -> set[str]:
        own = details.get(name, {})
        source = own.get("calibrated_from")
        parents = [source] if source else own.get("combined_from", [])
        return {name, *(drafter for parent in parents for drafter in drafters(parent))}

    behind = drafters(run.name)
    return {name for name in details if drafters(name) & behind}


def newest_run_for(workspace: Workspace, dialogue: Dialogue) -> Author | None:
    """Return the most recently started run that has a pre-tag in this dialogue, or None."""
    row = workspace.db.execute(
        "SELECT run FROM run_starts s WHERE scheme = ? AND EXISTS "
        "(SELECT 1 FROM labels WHERE dialogue = ? AND author = s.run) ORDER BY id DESC LIMIT 1",
        [dialogue.scheme, dialogue.id],
    ).fetchone()
    return authors(workspace, "run")[row["run"]] if row else None


def run_track(workspace: Workspace, dialogue_id: str, run: int) -> dict[int, Values]:
    """Return a run's values for each turn of a dialogue, including partly drafted turns.

    Fold beliefs over this and not over the pre-tags alone: a turn whose other fields failed may
    have raised a concern.
    """
    partial = {draft.turn: draft.values for draft in unfinished(workspace, dialogue_id, run)}
    return partial | track_of(pretags_of(workspace, dialogue_id, run).values())


def unfinished(workspace: Workspace, dialogue_id: str, run: int) -> list[Draft]:
    """Return the drafts that a run has not stored as pre-tags, with their values and failures."""
    rows = workspace.db.execute(
        "SELECT u.*, scheme FROM unfinished u JOIN dialogues d ON d.id = dialogue "
        "WHERE run = ? AND dialogue = ? ORDER BY turn",
        [run, dialogue_id],
    )
    return [
        Draft(
            row["turn"],
            workspace.schemes.versions(row["scheme"]).read(
                json.loads(row["value"]), row["version"]
            ),
            failures=[Failure(**failure) for failure in json.loads(row["failures"])],
        )
        for row in rows
    ]


def reasoning_of(workspace: Workspace, dialogue_id: str, run: int) -> dict[tuple[int, str], str]:
    """Return the reasoning that a run's model wrote before each answer, by (turn, field)."""
    rows = workspace.db.execute(
        "SELECT turn, field, text FROM reasonings WHERE dialogue = ? AND run = ?",
        [dialogue_id, run],
    )
    return {(turn, name): text for turn, name, text in rows}


def drafted_turns(workspace: Workspace, dialogue_id: str, run: int) -> frozenset[int]:
    return _turns(workspace, "labels WHERE dialogue = ? AND author = ?", dialogue_id, run)


def dialogues_of(workspace: Workspace, run: int, scheme: str) -> list[str]:
    """Return the ids of a scheme's dialogues in which a run has a pre-tag, in import order."""
    rows = workspace.db.execute(
        "SELECT id FROM dialogues d WHERE scheme = ? AND EXISTS "
        "(SELECT 1 FROM labels WHERE author = ? AND dialogue = d.id) ORDER BY seq",
        [scheme, run],
    )
    return [row["id"] for row in rows]


def turns_drafted(workspace: Workspace, run: int) -> int:
    """Count the turns that a run has pre-tagged, in all schemes together."""
    query = "SELECT count(*) FROM (SELECT DISTINCT dialogue, turn FROM labels WHERE author = ?)"
    return int(workspace.db.execute(query, [run]).fetchone()[0])


def accepted_counts(workspace: Workspace, scheme: str) -> dict[str, int]:
    """Return the number of accepted turns by dialogue id, leaving out dialogues with none."""
    rows = workspace.db.execute(
        "SELECT id, count(*) FROM accepted JOIN dialogues ON id = dialogue WHERE scheme = ? "
        "GROUP BY id",
        [scheme],
    )
    return dict(map(tuple, rows))


def turns_without_label(workspace: Workspace, scheme: str, runs: Sequence[int]) -> int:
    """Count the turns of the dialogues that have no accepted label and no pre-tag from `runs`.

    Discarded dialogues are left out.
    """
    row = workspace.db.execute(
        "SELECT total(turns) FROM dialogues d WHERE scheme = ? "
        "AND id NOT IN (SELECT dialogue FROM accepted UNION SELECT dialogue FROM discarded) "
        "AND NOT EXISTS (SELECT 1 FROM labels WHERE dialogue = d.id "
        "AND author IN (SELECT value FROM json_each(?)))",
        [scheme, to_json(runs)],
    )
    return int(row.fetchone()[0])


def assignments(
    workspace: Workspace, ids: Sequence[str], limit: int | None, *, whole: bool
) -> list[Assignment]:
    """Return the turns that a run should label in the first `limit` of these dialogues.

    That is each turn that has no accepted label, in the dialogues that were not discarded, or
    with `whole` every turn. A dialogue that is accepted or discarded later keeps its place among
    the first; one whose labels all came in a file never had one.
    """
    discarded = discarded_dialogues(workspace)
    found: list[Assignment] = []
    shared: dict[frozenset[int], frozenset[int]] = {}
    places = 0
    for name in ids:
        if places == limit:
            break
        dialogue = get_dialogue(workspace, name)
        scheme = workspace.scheme(dialogue.scheme)
        turns = every = frozenset(turn.number for turn in scheme.turns(dialogue))
        places += whole or not every or bool(every - _turns(workspace, _IMPORTED, name))
        if not whole:
            turns -= _turns(workspace, "accepted WHERE dialogue = ?", name)
            if name in discarded or (every and not turns):
                continue
        # Most dialogues have the same few sets of turns, and sharing them keeps memory flat.
        found.append(Assignment(name, scheme.name, shared.setdefault(turns, turns)))
    return found


def in_split(workspace: Workspace, ids: Sequence[str], split: str) -> list[str]:
    """Return those of `ids` that are in a split, in the same order."""
    rows = workspace.db.execute("SELECT id FROM dialogues WHERE split = ?", [split])
    wanted = {row["id"] for row in rows}
    return [name for name in ids if name in wanted]


def pilot_dialogues(workspace: Workspace, ids: Sequence[str]) -> list[str]:
    """Return those of `ids` that have accepted labels, on which a model can be tried out.

    Duplicates are left out. The test split comes last, so that the first few dialogues are ones
    that calibration may learn from.
    """
    rows = workspace.db.execute(
        "SELECT id, scheme, split, count(*) AS accepted FROM accepted JOIN dialogues "
        "ON id = dialogue GROUP BY id ORDER BY split = 'test', seq"
    ).fetchall()
    wanted = set(ids)
    merits: dict[str, dict[str, int]] = {}
    for row in (row for row in rows if row["id"] in wanted):
        merits.setdefault(row["scheme"], {})[row["id"]] = row["accepted"]
    kept = {name for one in merits for name in without_twins(workspace, one, merits[one])}
    return [row["id"] for row in rows if row["id"] in kept]


def learning_examples(workspace: Workspace, scheme: str) -> list[Example]:
    """Return the dialogues that a tagger may learn from, with their accepted labels.

    Each label is marked with the options that were added to the scheme after it was given.
    """
    return [with_unknown(workspace, example) for example in training_examples(workspace, scheme)]


def with_unknown(workspace: Workspace, example: Example) -> Example:
    """Mark an example with the options that were added to the scheme after its labels were given.

    The result is an OlderExample if there are any, and otherwise the example unchanged.
    """
    versions = workspace.schemes.versions(example.dialogue.scheme)
    labels = accepted_labels(workspace, example.dialogue.id) if len(versions.all) > 1 else {}
    unknown: dict[tuple[int, str], frozenset[Option]] = {}
    for turn, label in labels.items():
        given = given_in(versions, label)
        for field in versions.newest.fields:
            offered = versions.offered(field.name, given.get(field.name, label.version))
            if later := frozenset(field.names) - offered:
                unknown[turn, field.name] = later
    return OlderExample(example.dialogue, example.track, unknown) if unknown else example


def store_drafts(
    workspace: Workspace, dialogue: Dialogue, run: int, drafts: Iterable[Draft], wanted: Set[int]
) -> int:
    """Store a model's complete drafts of the `wanted` turns as pre-tags, and return their number.

    The other drafts are stored as unfinished, so that a later command can go on from them.
    """
    stored, scheme = 0, workspace.scheme(dialogue.scheme)
    with workspace.transaction():
        done = drafted_turns(workspace, dialogue.id, run)
        for draft in drafts:
            key = [run, dialogue.id, draft.turn]
            if draft.turn in done:
                continue
            workspace.db.executemany(
                "INSERT OR REPLACE INTO reasonings (run, dialogue, turn, field, text) "
                "VALUES (?, ?, ?, ?, ?)",
                [(*key, *reasoned) for reasoned in draft.reasoning.items()],
            )
            names = [field.name for field in scheme.fields_at(dialogue.turn(draft.turn))]
            if draft.turn in wanted and all(name in draft.values for name in names):
                stored += 1
                values = {name: draft.values[name] for name in names}
                add_label(
                    workspace, dialogue.id, draft.turn, run, values, confidence=draft.confidence
                )
                workspace.db.execute(
                    "DELETE FROM unfinished WHERE run = ? AND dialogue = ? AND turn = ?", key
                )
            else:
                failures = to_json([asdict(failure) for failure in draft.failures])
                workspace.db.execute(
                    "INSERT OR REPLACE INTO unfinished VALUES (?, ?, ?, ?, ?, ?)",
                    [*key, to_json(draft.values), failures, scheme.version],
                )
    return stored


def _turns(workspace: Workspace, source: str, *arguments: object) -> frozenset[int]:
    return frozenset(
        row[0] for row in workspace.db.execute(f"SELECT turn FROM {source}", arguments)
    )
