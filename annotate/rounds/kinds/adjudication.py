"""Adjudication rounds: each open dispute, with its competing answers unnamed.

Where beliefs carry over, one task holds all of a dialogue, since a ledger is judged as a whole.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import islice

from annotate.rounds.request import NothingToSendError, Plan, PushRequest
from annotate.rounds.task_contents import asked_at, card, filled_in
from annotate.workspace.answers import counted_answer
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.evidence import EvidenceReader, unheard_people
from annotate.workspace.labels import authors, track_of
from annotate.workspace.outcomes import disputed_turns
from annotate.workspace.questions import Candidate, Card, DialogueDispute, Dispute, TurnDispute
from annotate.workspace.tasks import Content, tasks_in_mode
from schemas.consensus.evidence import WHOLE
from schemas.consensus.outcome import HUNG
from schemas.dialogue import Dialogue
from schemas.errors import InputError
from schemas.labels import Label
from schemas.origins import Mode
from schemas.tracks import Track


@dataclass(frozen=True)
class _OpenDispute:
    """A disagreement on one turn or a whole dialogue, which one task will put to a judge."""

    turn: int
    """The number of the disputed turn, or WHOLE if the whole dialogue is judged at once."""
    hung: bool
    """Whether judges have seen this dispute before, and reached no majority."""
    answers: list[Track]
    """Each competing annotator's labels, in the order in which the screen shows them."""

    def shown(self, answer: Track) -> dict[int, Label]:
        """Return the labels of one answer that the task shows, by turn."""
        return {n: x for n, x in answer.whole_labels().items() if self.turn in (WHOLE, n)}

    @property
    def candidates(self) -> list[int]:
        """The ids of the competing labels that the task shows."""
        return [label.id for answer in self.answers for label in self.shown(answer).values()]

    @property
    def judged(self) -> list[int]:
        """The ids of all labels behind the competing answers, to tell later whether any changed."""
        return [
            x.id for answer in self.answers for x in answer.labels if self.turn in (WHOLE, x.turn)
        ]


def plan_adjudication(request: PushRequest) -> Plan:
    """Assign the open disputes to judges, keeping each dialogue's disputes together.

    Someone who wrote one of the competing answers is chosen only if the lead named nobody else.
    """
    workspace, count, held = (
        request.workspace,
        request.settings.overlap or 1,
        request.held_dialogues,
    )
    if count > len(request.annotators):
        raise InputError(f"--overlap {count} needs {count} annotators. Name more, or lower it.")
    waiting = _waiting(request)
    if not waiting and not held:
        raise NothingToSendError("no dispute is waiting. `qc accept` finds them")
    new = [name for name in waiting if name not in held]
    room = request.room(len(held)) if new or (waiting and request.full_because) else 0
    going = set() if request.full_because else held | {*islice(new, room)}
    names = {author.id: author.name for author in authors(workspace).values()}
    plan: Plan = {name: [] for name in request.annotators}
    for name, questions in waiting.items():
        if name not in going:
            continue
        dialogue = get_dialogue(workspace, name)
        contents = [_content(request, dialogue, question) for question in questions]
        parties = {names[answer.author] for question in questions for answer in question.answers}
        hung = {question.turn for question in questions if question.hung}
        judged = {
            judge
            for task, round_id, judge in tasks_in_mode(workspace, Mode.ADJUDICATION, name)
            if task.turn in hung
            if round_id == request.round.id or counted_answer(workspace, task.id)
        }
        impartial = [person for person in plan if person not in parties]
        free = [
            person
            for person in impartial or plan
            if request.may_get(person, dialogue.group) and person not in judged
        ]
        turns = sum(len(content.turns) for content in contents)
        judges = request.least_loaded(free, count, name, turns)
        if not judges:
            why = "is a party to it, opted out, has judged it or has yet to label it"
            request.warn(f"everyone named {why}", name)
        elif len(judges) < count:
            request.warn(f"only {len(judges)} of the {count} judges could be found for it", name)
        for judge in judges:
            if judge in parties:
                request.warn(f"{judge} will judge their own answer; name someone else too", name)
            plan[judge] += contents
    return plan


def _waiting(request: PushRequest) -> dict[str, list[_OpenDispute]]:
    """Return, by dialogue, the open disputes that nobody has been given, or whose judges split."""
    workspace, scheme = request.workspace, request.scheme
    reader, unheard = EvidenceReader(workspace, scheme.name), unheard_people(workspace)
    ignored = {reader.authors[person].name for person in unheard}
    sent, unanswered = set(), set()
    for task, round_id, judge in tasks_in_mode(workspace, Mode.ADJUDICATION):
        if judge not in ignored and (not task.withdrawn_at or round_id == request.round.id):
            sent.add((task.dialogue, task.turn, *sorted(task.candidates)))
        if (
            judge not in ignored
            and not task.withdrawn_at
            and not counted_answer(workspace, task.id)
        ):
            unanswered.add((task.dialogue, task.turn))
    # A dialogue waits while another round still judges its beliefs one turn at a time.
    by_turn = {name for name, turn in unanswered if turn != WHOLE and scheme.belief_fields}
    for name in filter(request.wants, disputed_turns(workspace, scheme.name, changed=True)):
        request.warn("not sent: its answers have changed. Run `qc accept` first", name)
    waiting = defaultdict(list)
    for name, reasons in disputed_turns(workspace, scheme.name).items():
        if name in by_turn or not request.wants(name):
            continue
        tracks = list(reader.tracks(get_dialogue(workspace, name)).values())
        # An author keeps one letter through a dialogue.
        tracks.sort(key=lambda track: request.draw("side", name, track.author))
        disputed = {WHOLE: "; ".join(reasons.values())} if scheme.belief_fields else reasons
        for turn, why in disputed.items():
            answers = [track for track in tracks if turn == WHOLE or turn in track.values]
            question = _OpenDispute(turn, HUNG in why, answers)
            asked = (name, turn, *sorted(question.candidates)) in sent
            if not asked or (question.hung and (name, turn) not in unanswered):
                waiting[name].append(question)
    return waiting


def _content(request: PushRequest, dialogue: Dialogue, question: _OpenDispute) -> Content:
    """Build the task that puts one dispute to a judge, with a copy of one answer to edit."""
    scheme = request.scheme
    answers = [_candidate(request, dialogue, question.shown(answer)) for answer in question.answers]

    def likeness(at: int) -> int:
        """Count the fields on which the answer at that index agrees with the answers on
        the screen.
        """
        return sum(
            lines == other.cards.get(turn, {}).get(name)
            for other in answers
            for turn, own in answers[at].cards.items()
            for name, lines in own.items()
            if name != "flags"
        )

    copied = max(range(len(answers)), key=likeness)
    dispute: Dispute
    if question.turn == WHOLE:
        copy = filled_in(scheme, dialogue, answers[copied].track)
        dispute = DialogueDispute(**dict(copy), answers=answers)
    else:
        dispute = TurnDispute(
            asked=asked_at(scheme, [dialogue.turn(question.turn)]),
            prefill=answers[copied].track[question.turn],
            cards=[answer.cards[question.turn] for answer in answers],
            competing=[answer.track[question.turn] for answer in answers],
        )
    dispute = dispute.but(judged=question.judged, candidates=question.candidates, copied=copied)
    return Content(dialogue.id, question.turn, Mode.ADJUDICATION, dispute)


def _candidate(request: PushRequest, dialogue: Dialogue, answer: dict[int, Label]) -> Candidate:
    """Write out one annotator's labels, with their flags and comments, as a competing answer."""
    scheme, track = request.scheme, track_of(answer.values())
    states = scheme.states(dialogue, track)

    def lines(label: Label) -> Card:
        fields, answered = scheme.fields_at(dialogue.turn(label.turn)), label.answered
        said = filter(None, (", ".join(label.origin.flags), answered.comment, answered.unclear))
        return card(scheme, label.values, states[label.turn], fields) | {"flags": list(said)}

    return Candidate(
        labels={turn: label.id for turn, label in answer.items()},
        track=track,
        cards={turn: lines(label) for turn, label in answer.items()},
    )
