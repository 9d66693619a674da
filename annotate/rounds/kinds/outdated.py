"""The turns that a change of the scheme left unanswered, with what still holds filled in."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from annotate.rounds.pool import Drafted
from annotate.rounds.request import NothingToSendError, PushRequest
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import first_given
from annotate.workspace.outcomes import accepted_labels, outcome_of
from annotate.workspace.pools import dialogue_statuses, dialogues_from_before
from annotate.workspace.rounds import all_rounds
from annotate.workspace.tasks import tasks_in_mode
from schemas.consensus.evidence import WHOLE
from schemas.consensus.outcome import Outcome
from schemas.dialogue import Dialogue, Turn, Values
from schemas.labels import Label, unanswered
from schemas.origins import Mode
from schemas.scheme import Scheme
from schemas.tracks import Track
from schemas.versions import Versions

_LabelsByTurn = dict[int, list[Label]]
"""A dialogue's labels by turn: the accepted label if there is one, or else all annotators'."""


def outdated_dialogues(request: PushRequest) -> Iterator[Drafted]:
    """Yield the dialogues with turns that need a new answer after a change of the scheme.

    Turns that were already sent under this version of the scheme are left out.
    """
    workspace, scheme = request.workspace, request.scheme
    out = {(task.dialogue, task.turn) for tasks in request.held.values() for task in tasks}
    out |= _sent(workspace, scheme)
    earlier = dialogues_from_before(workspace, scheme.name, scheme.version)
    reader, versions = (
        EvidenceReader(workspace, scheme.name),
        workspace.schemes.versions(scheme.name),
    )
    found = False
    for status in dialogue_statuses(workspace, scheme.name):
        if status.id in earlier and request.wants(status.id) and (status.id, WHOLE) not in out:
            dialogue = get_dialogue(workspace, status.id)
            given = _labels_by_turn(reader, dialogue)
            open_ = _unanswered(workspace, scheme, dialogue, given, earlier[status.id])
            if turns := tuple(turn for turn in open_ if (status.id, turn.number) not in out):
                found, filled = True, _still_holds(workspace, scheme, given)
                # Label Studio's own controls need a value in every field, so they ask for more.
                tracks = reader.tracks(dialogue).values() if request.settings.panel else ()
                again = {}
                for turn in scheme.turns(dialogue):
                    n = turn.number
                    again[n] = asked_again(
                        versions, turn, given.get(n, ()), filled.get(n, {}), _answered(tracks, n)
                    )
                labels = {number: own[0] for number, own in given.items()}
                yield Drafted(dialogue, labels, filled, turns, again)
    if not found and not request.held_dialogues:
        raise NothingToSendError("no change of the scheme has left a turn unanswered and unsent")


def asked_again(
    versions: Versions,
    turn: Turn,
    labels: Iterable[Label],
    filled: Values,
    answered: Collection[str] = (),
) -> list[str]:
    """Return the fields that an outdated task asks at a turn: the unanswered and the empty ones.

    `labels` are the turn's earlier labels, and `filled` is what the task fills in from them.
    An empty field is not asked if it is among those that annotators have `answered`.
    """
    open_ = {name for label in labels for name in unanswered(versions, label, turn)}
    names = (field.name for field in versions.newest.fields_at(turn))
    return [n for n in names if n in open_ or (filled.get(n) is None and n not in answered)]


def _answered(tracks: Collection[Track], turn: int) -> set[str]:
    """Return the fields that annotators answered at a turn, in answers that all still hold.

    If such a field is empty, it is disputed or waits, and the scheme's change is not the cause.
    """
    given = [(name, one) for one in tracks for name in one.values.get(turn, ())]
    outdated = {name for name, one in given if one.is_outdated((turn, name))}
    return {name for name, _ in given} - outdated


def has_outdated(workspace: Workspace, scheme: Scheme) -> bool:
    """Tell whether a change of the scheme left a decided dialogue with a turn still to be sent."""
    earlier = dialogues_from_before(workspace, scheme.name, scheme.version)
    reader, sent = EvidenceReader(workspace, scheme.name), _sent(workspace, scheme)
    for name, since in earlier.items():
        outcome = outcome_of(workspace, name)
        if (name, WHOLE) not in sent and (outcome.values() or _waiting_turns(outcome)):
            dialogue = get_dialogue(workspace, name)
            turns = _unanswered(
                workspace, scheme, dialogue, _labels_by_turn(reader, dialogue), since
            )
            if any((name, turn.number) not in sent for turn in turns):
                return True
    return False


def _waiting_turns(outcome: Outcome) -> set[int]:
    """Return the turns whose vote cannot be counted, because one of its answers is outdated."""
    waiting = outcome.fields("waiting")
    return {
        n for n, own in waiting.items() if any(one.reason == "outdated" for one in own.values())
    }


def _sent(workspace: Workspace, scheme: Scheme) -> set[tuple[str, int]]:
    """Return the dialogue and turn of each task already sent to update labels to this version."""
    versions = {round_.id: round_.version for round_ in all_rounds(workspace, scheme.name)}
    return {
        (task.dialogue, task.turn)
        for task, round_id, _ in tasks_in_mode(workspace, Mode.OUTDATED)
        if versions.get(round_id) == scheme.version and not task.withdrawn_at
    }


def _labels_by_turn(reader: EvidenceReader, dialogue: Dialogue) -> _LabelsByTurn:
    """Return each turn's accepted label, or all annotators' labels where none is accepted."""
    given: _LabelsByTurn = defaultdict(list)
    for track in reader.tracks(dialogue).values():
        for turn, label in track.whole_labels().items():
            given[turn].append(label)
    accepted = accepted_labels(reader.workspace, dialogue.id)
    return {**given, **{turn: [label] for turn, label in accepted.items()}}


def _unanswered(
    workspace: Workspace, scheme: Scheme, dialogue: Dialogue, given: _LabelsByTurn, since: int
) -> list[Turn]:
    """Return the turns of a dialogue that need a new answer under the scheme's newest version.

    A turn without a label counts only if that version asked nothing of it. Otherwise it is ordinary
    work that nobody has done yet.

    `since` is the first version under which the dialogue was labelled.
    """
    versions = workspace.schemes.versions(scheme.name)
    asked = {turn.number for turn in versions.all[since - 1].turns(dialogue)}
    waiting = _waiting_turns(outcome_of(workspace, dialogue.id))
    return [
        turn
        for turn in scheme.turns(dialogue)
        if turn.number in waiting
        or (
            all(unanswered(versions, x, turn) for x in given.get(turn.number, ()))
            and (turn.number in given or (given and turn.number not in asked))
        )
    ]


def _still_holds(workspace: Workspace, scheme: Scheme, given: _LabelsByTurn) -> dict[int, Values]:
    """Return, by turn, the values on which all its labels agree, in the scheme's newest version."""
    versions = workspace.schemes.versions(scheme.name)
    track: dict[int, Values] = {}
    for number, labels in given.items():
        first, *others = (_partly_read(workspace, versions, label) for label in labels)
        track[number] = {k: v for k, v in first.items() if all(o.get(k) == v for o in others)}
    for name in (field.name for field in scheme.belief_fields):
        if any(name in given[n][0].values and name not in values for n, values in track.items()):
            # Beliefs build on earlier turns. If the annotators differ at one, none is filled in.
            track = {n: values | {name: None} for n, values in track.items()}
    return track


def _partly_read(workspace: Workspace, versions: Versions, label: Label) -> Values:
    """Return a label's values in the newest version, keeping the valid ticks of an outdated field.

    A field of several choices is outdated when one of its ticked options has been split.
    """
    parts = dict.fromkeys(label.values, label) | first_given(workspace, label)
    return {
        name: versions.read(parts[name].stored, parts[name].version, partly=True).get(name)
        if value is None
        else value
        for name, value in label.values.items()
    }
