"""Correction rounds: whole dialogues, some shared between annotators and some blind."""

import math
from collections import Counter, defaultdict
from itertools import islice

from annotate.studio.planning.checks import plan_checks
from annotate.studio.planning.pool import Drafted, drafted_dialogues
from annotate.studio.planning.request import NothingToSendError, Plan, Request
from annotate.studio.planning.shown import for_correction
from annotate.workspace.labels import track_of
from annotate.workspace.runs import run_track
from annotate.workspace.tasks import Content
from schemas.errors import InputError


def plan_correction(request: Request) -> Plan:
    """Add dialogues to the round. Those that it holds keep their annotators and their pre-tags."""
    real = [(e, t) for e, tasks in request.held.items() for t in tasks if t.mode != "check"]
    readers = Counter(name for _, name in {(email, task.dialogue) for email, task in real})
    seats = _Seats(request)
    limit = request.options.limit
    room = None if limit is None else max(limit - len(readers), 0)
    new = list(islice(filter(seats.can_place, drafted_dialogues(request)), room))
    if not new and not readers:
        raise NothingToSendError(
            "the annotators named have had every dialogue, or have seen its labels and cannot be "
            "blind to it. Name others, pre-tag more dialogues, or repeat some with --again"
        )
    if seats.unplaced:
        request.warn(f"{seats.unplaced} dialogues were left out: nobody named is free to get them")

    total = len(readers) + len(new)
    was_blind = len({task.dialogue for _, task in real if task.mode == "blind"})
    blind = _draw_blind(request, seats, new, _part(request.settings["blind"], total) - was_blind)
    was_shared = sum(count > 1 for count in readers.values())
    wanted = math.ceil(round(request.settings["overlap_share"] * total, 9)) - was_shared
    shared = _draw_shared(request, seats, new, blind, wanted)
    if not shared and not was_shared:
        request.warn("no dialogue goes to two annotators, so agreement cannot be measured")

    chosen: dict[str, list[str]] = {}
    # The biggest pieces first, so that the small ones can even out the loads.
    for drafted in sorted(new, key=lambda d: (d.dialogue.id not in shared, -len(d.dialogue.turns))):
        name = drafted.dialogue.id
        chosen[name] = request.least_loaded(
            seats.free(drafted, blind=name in blind),
            request.settings["overlap"] if name in shared else 1,
            name,
            len(request.scheme.turns(drafted.dialogue)),
            last=seats.earlier[name],
        )
    work: dict[str, list[list[Content]]] = {email: [] for email in request.annotators}
    for drafted in new:
        contents = _contents(request, drafted, blind=drafted.dialogue.id in blind)
        for email in chosen[drafted.dialogue.id]:
            work[email].append(contents)
    plan_checks(request, work, {drafted.dialogue.group for drafted in new})
    return {email: [c for contents in pieces for c in contents] for email, pieces in work.items()}


class _Seats:
    """Who may get which dialogue."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.unplaced = 0
        self.earlier: dict[str, list[str]] = defaultdict(list)
        """By dialogue, those who had it in an earlier correction round."""
        for row in request.workspace.db.execute(
            "SELECT t.dialogue, a.name FROM tasks t JOIN projects p ON p.id = t.project "
            "JOIN authors a ON a.id = p.annotator "
            "WHERE t.mode IN ('prefilled', 'blind', 'unfilled', 'check') "
            "GROUP BY t.project, t.dialogue HAVING count(t.withdrawn_at) = 0"
        ):
            self.earlier[row["dialogue"]].append(row["name"])

    def free(self, drafted: Drafted, *, blind: bool) -> list[str]:
        request, dialogue = self._request, drafted.dialogue
        return [
            email
            for email in request.annotators
            if request.may_get(email, dialogue.group, blind=blind)
            and (request.settings["again"] or email not in self.earlier[dialogue.id])
        ]

    def can_place(self, drafted: Drafted) -> bool:
        placeable = bool(self.free(drafted, blind=self._request.settings["blind"] == 1))
        self.unplaced += not placeable
        return placeable


def _part(share: float, total: int) -> int:
    """The nearest whole number, but never none of a share that was asked for."""
    return max(round(share * total), 1) if share else 0


def _draw_blind(request: Request, seats: _Seats, new: list[Drafted], wanted: int) -> set[str]:
    """Twins are drawn together, since the pre-tags of one would give away the other's."""
    groups: dict[str, list[Drafted]] = defaultdict(list)
    for drafted in new:
        groups[drafted.dialogue.group].append(drafted)
    blind: set[str] = set()
    for group in sorted(groups, key=lambda group: request.draw("blind", group)):
        if len(blind) < wanted and all(seats.free(d, blind=True) for d in groups[group]):
            blind.update(drafted.dialogue.id for drafted in groups[group])
    if new and len(blind) < min(wanted, len(new)):
        request.warn(
            f"only {len(blind)} of {wanted} dialogues are blind: the annotators have seen "
            "labels of the others"
        )
    return blind


def _draw_shared(
    request: Request, seats: _Seats, new: list[Drafted], blind: set[str], wanted: int
) -> set[str]:
    """Blind and filled-in dialogues get their part each, so both have an agreement to report."""
    count = request.settings["overlap"]
    if count < 2 or wanted <= 0 or not new:
        return set()
    if count > len(request.annotators):
        if request.options.overlap:
            raise InputError(
                f"--overlap {count} needs {count} annotators, and {len(request.annotators)} "
                "are named. Name more, or lower it."
            )
        return set()
    able = [d.dialogue.id for d in new if len(seats.free(d, blind=d.dialogue.id in blind)) >= count]
    able.sort(key=lambda name: request.draw("overlap", name))
    first = [name for name in able if name in blind][: math.ceil(wanted * len(blind) / len(new))]
    rest = sorted((name for name in able if name not in first), key=lambda name: name in blind)
    shared = set((first + rest)[:wanted])
    if len(shared) < min(wanted, len(new)):
        request.warn(f"only {len(shared)} of {wanted} dialogues have {count} free annotators")
    return shared


def _contents(request: Request, drafted: Drafted, *, blind: bool) -> list[Content]:
    scheme, dialogue = request.scheme, drafted.dialogue
    numbers = [turn.number for turn in scheme.turns(dialogue)]
    if blind:
        return [Content(dialogue.id, n, "blind", shown={"snapshot": True}) for n in numbers]
    track = track_of(drafted.labels.values())
    if len(track) < len(numbers):
        track = run_track(request.workspace, dialogue.id, drafted.author)
    states = scheme.states(dialogue, track)
    return [
        Content(
            dialogue.id,
            number,
            "prefilled" if label else "unfilled",
            label.id if label else None,
            for_correction(scheme, label.values if label else None, states, number),
        )
        for number in numbers
        for label in [drafted.labels.get(number)]
    ]
