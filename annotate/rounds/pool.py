"""Which dialogues a correction round draws from, and what is filled in for each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean

from annotate.output.phrases import counted
from annotate.rounds.request import NothingToSendError, PushRequest
from annotate.workspace.answers import ratings_by_label
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import pretags_of, track_of
from annotate.workspace.outcomes import accepted_labels
from annotate.workspace.pools import DialogueStatus, dialogue_statuses
from annotate.workspace.runs import newest_run_for, run_track
from annotate.workspace.tasks import labellers
from annotate.workspace.twin_choice import without_twins
from schemas.dialogue import Dialogue, Turn, ValuesByTurn
from schemas.labels import Label
from schemas.origins import Mode

CORRECTING = (Mode.PREFILLED, Mode.BLIND, Mode.UNFILLED)
"""The modes of ordinary labelling tasks in a correction round, with or without pre-tags."""


@dataclass(frozen=True)
class Drafted:
    """A dialogue with the labels to be corrected."""

    dialogue: Dialogue
    labels: dict[int, Label]
    """The labels from which the screen is filled in, by turn."""
    track: ValuesByTurn
    """The values that are filled in on the screen, by turn and field."""
    turns: tuple[Turn, ...]
    """The turns of the dialogue that are to be sent to annotators."""
    asked_again: dict[int, list[str]] = field(default_factory=dict)
    """After a change of the scheme: by turn, the fields whose answers will count."""


def drafted_dialogues(request: PushRequest) -> Iterator[Drafted]:
    """Return the pre-tagged dialogues that the round may add, in the order in which to
    send them.
    """
    pool = (drafted(request, *entry) for entry in _pool(request).items())
    if not request.settings.uncertain_first:
        return pool
    loaded = list(pool)
    if loaded and not any(label.confidence for d in loaded for label in d.labels.values()):
        request.warn("these pre-tags have no confidence, so --uncertain-first changes nothing")
    return iter(sorted(loaded, key=_confidence))


def drafted(request: PushRequest, dialogue_id: str, author: int | None) -> Drafted:
    """Return a dialogue with the labels to fill in: the pre-tags of the run whose id is `author`.

    With None it is the newest run. If `author` is no run, the labels are the accepted ones, or else
    that author's own.
    """
    workspace = request.workspace
    dialogue = get_dialogue(workspace, dialogue_id)
    if author is None:
        run = newest_run_for(workspace, dialogue)
        assert run is not None  # The pool holds only dialogues that some run has drafted.
        author = run.id
    turns = request.scheme.turns(dialogue)
    if labels := pretags_of(workspace, dialogue_id, author):
        return Drafted(dialogue, labels, run_track(workspace, dialogue_id, author), turns)
    if not (labels := accepted_labels(workspace, dialogue_id)):
        own = EvidenceReader(workspace, dialogue.scheme).tracks(dialogue).get(author)
        labels = own.whole_labels() if own else {}
    return Drafted(dialogue, labels, track_of(labels.values()), turns)


def worth_sending(
    request: PushRequest, fresh: list[DialogueStatus], covered: list[DialogueStatus]
) -> list[DialogueStatus]:
    """Return the `fresh` dialogues, without those that duplicate a longer fresh or `covered` one.

    Only one copy of a duplicated dialogue is exported, so only the longest is worth people's time.
    """
    lengths = {status.id: status.turns for status in (*covered, *fresh)}
    longest = without_twins(request.workspace, request.scheme.name, lengths)
    return [status for status in fresh if status.id in longest]


def _pool(request: PushRequest) -> dict[str, int | None]:
    """Return the ids of the dialogues that the round may add, each with whose labels to fill in.

    That is an author's id, or None for the dialogue's newest run.
    """
    run, held = request.run.id if request.run else None, request.held_dialogues
    everything = dialogue_statuses(request.workspace, request.scheme.name, run)
    had = labellers(request.workspace, CORRECTING)
    sent = {s.id for s in everything if max(had.get(s.id, {}).values(), default=0) >= s.turns}
    covered = [status for status in everything if status.id in held or status.id in sent]
    rest = [status for status in everything if status.id not in held and request.wants(status.id)]
    authors: dict[str, int | None]
    if (mark := request.settings.rated_below) is not None:
        ratings = ratings_by_label(request.workspace).items()
        low = {name: author for (name, author, _), given in ratings if fmean(given) < mark}
        rest = [status for status in rest if status.id in low and (status.drafted or not run)]
        authors = {status.id: run or low[status.id] for status in rest}
        fresh = [status for status in rest if status.id not in sent]
        lack = (
            f"no dialogue has a turn rated below {mark:g}. Pull a rating round, or raise the mark"
        )
    else:
        rest = [status for status in rest if status.drafted]
        authors = {status.id: run for status in rest}
        fresh = [status for status in rest if status.id not in sent and not status.accepted]
        covered += [status for status in everything if status.accepted]
        lack = f"no dialogue has pre-tags{' from that run' if run else ''}. Run `annotate pretag`"
    if not rest and not held:
        raise NothingToSendError(lack)
    if request.settings.ids is not None:  # Named dialogues go out, whatever became of them before.
        known = {status.id for status in everything if status.id not in held} - authors.keys()
        for name in filter(request.wants, sorted(known)):
            request.warn("not sent: it has no labels to correct. Run `annotate pretag --ids`", name)
        return authors
    if request.settings.again:
        return authors
    kept = worth_sending(request, fresh, covered)
    if not kept and not held:
        request.warn("every dialogue is accepted or in another round, so these are second opinions")
        fresh, kept = rest, worth_sending(request, rest, [s for s in covered if s.id in authors])
    if left := len(fresh) - len(kept):
        request.warn(f"{counted(left, 'dialogue')} left out for a twin that is sent or accepted")
    return {status.id: authors[status.id] for status in kept}


def _confidence(draft: Drafted) -> float:
    """Return the mean, over a dialogue's turns, of the confidence in each turn's least
    sure field.
    """
    return fmean(min(label.confidence.values(), default=1.0) for label in draft.labels.values())
