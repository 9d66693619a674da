"""Correction rounds: whole dialogues, some shared between annotators and some blind."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain, islice

from annotate.rounds.kinds.checks import plan_checks
from annotate.rounds.kinds.outdated import outdated_dialogues
from annotate.rounds.pool import CORRECTING, Drafted, drafted, drafted_dialogues, worth_sending
from annotate.rounds.request import NothingToSendError, Plan, PushRequest
from annotate.rounds.task_contents import labelling_tasks
from annotate.workspace.decisions import policy_of
from annotate.workspace.outcomes import stored_label
from annotate.workspace.pools import dialogue_statuses
from annotate.workspace.samples import drawn_dialogues, record_draw
from annotate.workspace.tasks import Content, labellers
from schemas.errors import InputError
from schemas.labels import Label
from schemas.origins import Mode


def plan_correction(request: PushRequest) -> Plan:
    """Choose new dialogues for a correction round, and assign them to annotators.

    Some go to several annotators, and some go without pre-tags. The dialogues that the round
    already holds keep their annotators and their pre-tags.
    """
    settings, free = request.settings, _Availability(request)
    real = [(n, t) for n, tasks in request.held.items() for t in tasks if t.mode != Mode.CHECK]
    readers = Counter(dialogue for _, dialogue in {(name, task.dialogue) for name, task in real})
    if settings.sample:
        new = _draw_sample(request, free, len(readers))
    else:
        pool = outdated_dialogues(request) if settings.outdated else drafted_dialogues(request)
        placeable = filter(free.can_place, pool)
        new = list(islice(placeable, 1))
        room = request.room(len(readers)) if new else 0
        new = list(islice(chain(new, placeable), room))
    if not new and not readers:
        raise NothingToSendError(
            "the annotators named have had every dialogue, or have seen its labels and cannot be "
            "blind to it. Name others, pre-tag more dialogues, or repeat some with --again"
        )
    if free.unplaced:
        request.warn(f"{free.unplaced} dialogues were left out: nobody named is free to get them")

    total = len(readers) + len(new)
    was_blind = len({task.dialogue for _, task in real if task.mode == Mode.BLIND})
    blind = {draft.dialogue.id for draft in new}
    if not settings.sample:
        blind = _draw_blind(request, free, new, _share_of(settings.blind, total) - was_blind)
    was_shared = sum(count > 1 for count in readers.values())
    wanted = math.ceil(round(settings.overlap_share * total, 9)) - was_shared
    shared = _draw_shared(request, free, new, blind, wanted)
    if not shared and not was_shared and not settings.outdated:
        request.warn("no dialogue goes to two annotators, so agreement cannot be measured")
    rule = policy_of(request.workspace, request.scheme.name).rule
    if settings.outdated and rule != "single" and len(shared) < len(new):
        request.warn(f"the rule {rule} needs two answers a turn, which --overlap 2 gives")

    chosen: dict[str, list[str]] = {}
    # The biggest pieces first, so that the small ones can even out the loads.
    for draft in sorted(new, key=lambda d: (d.dialogue.id not in shared, -len(d.turns))):
        name = draft.dialogue.id
        chosen[name] = request.least_loaded(
            free.annotators(name, draft.dialogue.group, blind=name in blind),
            (settings.overlap or 1) if name in shared else 1,
            name,
            len(draft.turns),
            last=free.earlier.get(name, ()),
        )
    work: dict[str, list[list[Content]]] = {name: [] for name in request.annotators}
    for draft in new:
        names, group = chosen[draft.dialogue.id], draft.dialogue.group
        # With nothing to fill in, the work is blind for those who have seen no label of it.
        unseen = not _filled(draft) and all(request.may_get(n, group, blind=True) for n in names)
        contents = _contents(request, draft, blind=draft.dialogue.id in blind or unseen)
        for name in names:
            work[name].append(contents)
    plan_checks(request, work, {draft.dialogue.group for draft in new})
    return {name: [c for contents in pieces for c in contents] for name, pieces in work.items()}


class _Availability:
    """Works out which annotators may get a dialogue, given what each has seen or opted out of."""

    def __init__(self, request: PushRequest) -> None:
        self._request = request
        self.unplaced = 0
        self.earlier = labellers(request.workspace, (*CORRECTING, Mode.CHECK))
        """The annotators who had each dialogue in an earlier correction round, by dialogue."""

    def annotators(self, dialogue_id: str, group: str, *, blind: bool) -> list[str]:
        """Return the named annotators who may get the dialogue, blind or with pre-tags."""
        request = self._request
        repeat = request.settings.again or request.settings.outdated
        return [
            name
            for name in request.annotators
            if request.may_get(name, group, blind=blind)
            and (repeat or name not in self.earlier.get(dialogue_id, ()))
        ]

    def count(self, draft: Drafted, *, blind: bool) -> int:
        return len(self.annotators(draft.dialogue.id, draft.dialogue.group, blind=blind))

    def can_place(self, draft: Drafted) -> bool:
        """Tell whether anyone may get the dialogue, and count it in `unplaced` if nobody may."""
        placeable = self.count(draft, blind=self._request.settings.blind == 1) > 0
        self.unplaced += not placeable
        return placeable


def _share_of(share: float, total: int) -> int:
    """Return `share` of `total` as the nearest whole number, and at least 1 unless the
    share is 0.
    """
    return max(round(share * total), 1) if share else 0


def _draw_sample(request: PushRequest, free: _Availability, held: int) -> list[Drafted]:
    """Draw a random sample of all pre-tagged dialogues to be labelled blind, and record the draw.

    The dialogues come in the order drawn, so a half-finished round is a random sample too.
    """
    workspace, run = request.workspace, request.run.id if request.run else None
    request.record(sample=request.options.sample or request.settings.sample)
    statuses = [s for s in dialogue_statuses(workspace, request.scheme.name, run) if s.drafted]
    if not statuses:
        raise NothingToSendError("no dialogue has pre-tags. Run `annotate pretag`")
    taken = {*drawn_dialogues(workspace, request.scheme.name), *request.held_dialogues}
    left = [s for s in worth_sending(request, statuses, []) if s.id not in taken]
    urn = [s.id for s in left if free.annotators(s.id, s.group, blind=True)]
    wanted = max((request.settings.sample or 0) - held, 0)
    if wanted and request.full_because:
        wanted = request.room(held) or 0
    drawn = sorted(urn, key=lambda name: request.draw("sample", name))[:wanted]
    if drawn:
        record_draw(workspace, request.round.id, urn, drawn)
        free.unplaced = len(left) - len(urn)
    if len(drawn) < wanted:
        request.warn(f"only {len(drawn)} of {wanted} dialogues are left to be drawn blind")
    return [drafted(request, name, run) for name in drawn]


def _draw_blind(
    request: PushRequest, free: _Availability, new: list[Drafted], wanted: int
) -> set[str]:
    """Draw at random the ids of the new dialogues that go out without pre-tags.

    Twins are drawn together, since the pre-tags of one would give away the other's.
    """
    groups: dict[str, list[Drafted]] = defaultdict(list)
    for draft in new:
        groups[draft.dialogue.group].append(draft)
    able = {
        group: [draft.dialogue.id for draft in twins]
        for group, twins in groups.items()
        if all(free.count(draft, blind=True) for draft in twins)
    }
    blind: set[str] = set()
    for group in sorted(able, key=lambda group: request.draw("blind", group)):
        if len(blind) < wanted:
            blind.update(able[group])
    if blind:
        candidates = [name for twins in able.values() for name in twins]
        record_draw(request.workspace, request.round.id, candidates, sorted(blind))
    if new and len(blind) < min(wanted, len(new)):
        request.warn(
            f"only {len(blind)} of {wanted} dialogues are blind: the annotators have seen "
            "labels of the others"
        )
    return blind


def _draw_shared(
    request: PushRequest, free: _Availability, new: list[Drafted], blind: set[str], wanted: int
) -> set[str]:
    """Draw at random the ids of the new dialogues that go to several annotators.

    Blind and pre-filled dialogues each get their share, so that agreement can be measured on both.
    """
    count = request.settings.overlap or 1
    if count < 2 or wanted <= 0 or not new:
        return set()
    if count > len(request.annotators):
        if request.options.overlap:
            raise InputError(
                f"--overlap {count} needs {count} annotators, and {len(request.annotators)} "
                "are named. Name more, or lower it."
            )
        return set()
    able = [d.dialogue.id for d in new if free.count(d, blind=d.dialogue.id in blind) >= count]
    able.sort(key=lambda name: request.draw("overlap", name))
    first = [name for name in able if name in blind][: math.ceil(wanted * len(blind) / len(new))]
    taken = set(first)
    rest = sorted((name for name in able if name not in taken), key=lambda name: name in blind)
    shared = set((first + rest)[:wanted])
    if len(shared) < min(wanted, len(new)):
        request.warn(f"only {len(shared)} of {wanted} dialogues have {count} free annotators")
    return shared


def _filled(draft: Drafted) -> dict[int, Label]:
    """Return those of a dialogue's drafted labels that have at least one value, by turn."""
    return {n: x for n, x in draft.labels.items() if any(v is not None for v in x.values.values())}


def _contents(request: PushRequest, draft: Drafted, *, blind: bool) -> list[Content]:
    """Build the tasks that ask for one dialogue's labels, blind or with its drafts filled in."""
    if blind and not request.settings.outdated:
        return labelling_tasks(request.scheme, draft.dialogue, Mode.BLIND, {}, {})
    mode = Mode.OUTDATED if request.settings.outdated else Mode.PREFILLED
    labels = draft.labels if request.settings.outdated else _filled(draft)
    labels = {turn: stored_label(request.workspace, label) for turn, label in labels.items()}
    tasks = labelling_tasks(request.scheme, draft.dialogue, mode, draft.track, labels, draft.turns)
    if not draft.asked_again:
        return tasks
    return [
        replace(
            task,
            question=task.question.but(asked_again={n: draft.asked_again[n] for n in task.turns}),
        )
        for task in tasks
    ]
