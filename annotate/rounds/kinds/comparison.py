"""Comparison rounds: two systems' responses at each turn, unnamed and on sides drawn at random."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from annotate.rounds.request import NothingToSendError, Plan, PushRequest
from annotate.rounds.transcripts import Paired, ResponsePair, count_reasons, pair_turns
from annotate.workspace.questions import ComparisonQuestion
from annotate.workspace.task_records import Compared
from annotate.workspace.tasks import Content
from schemas.errors import InputError, Notice
from schemas.origins import Mode

_ANOTHER = "Start another round with --round NAME."
_SHORTEST_NAME = 4
"""The fewest characters that a system's name needs to be searched for in its responses.

A shorter name, such as `A` or `new`, occurs in a text by chance.
"""


def plan_comparison(request: PushRequest) -> Plan:
    """Assign pairs of responses from two systems' transcripts to judges.

    Without transcripts, the pairs that the round already holds go to the judges who lack them.
    """
    held = {(t.dialogue, t.turn): pair_of(t) for tasks in request.held.values() for t in tasks}
    if transcripts := request.transcripts:
        if {*transcripts.systems} != {*request.settings.systems}:
            raise InputError(
                f"The round {request.round.name!r} compares "
                f"{' with '.join(request.settings.systems)}. {_ANOTHER}"
            )
        pairs = _sample(request, pair_turns(transcripts), held)
    elif not (pairs := list(held.values())):
        raise NothingToSendError("the round has no turns. Name the transcripts")
    elif request.options.limit:
        raise InputError("--limit draws from the transcripts. Name the round's files too.")
    dialogues: dict[str, list[ResponsePair]] = defaultdict(list)
    for pair in sorted(pairs, key=lambda p: (request.draw("sample", p.dialogue), p.turn)):
        dialogues[pair.dialogue].append(pair)
    if min(len({*request.annotators, *request.held}), request.settings.overlap or 2) < 2:
        request.warn("each turn has one judge, so agreement cannot be measured")

    sent: dict[str, dict[str, set[int]]] = defaultdict(dict)
    gone: dict[str, set[str]] = defaultdict(set)
    for judge, tasks in request.held.items():
        for task in tasks:
            sent[task.dialogue].setdefault(judge, set()).add(task.turn)
            if task.withdrawn_at:
                gone[task.dialogue].add(judge)
    plan: Plan = {judge: [] for judge in request.annotators}
    for name, turns in dialogues.items():
        willing = [e for e in plan if e not in gone[name] and not request.declined(e, name)]
        judges = [judge for judge in willing if judge in sent[name]]
        free = [judge for judge in willing if judge not in judges]
        if overlap := request.settings.overlap:
            room = max(overlap - len(sent[name].keys() - gone[name]), 0)
            free = request.least_loaded(free, room, name, len(turns))
        for judge in judges + free:
            had = sent[name].get(judge, ())
            plan[judge] += [task_for(request, judge, p) for p in turns if p.turn not in had]
        if not judges + free and not sent[name]:
            request.warn("not sent: every judge named has opted out of this dialogue", name)
    return plan


def task_for(request: PushRequest, judge: str, pair: ResponsePair) -> Content:
    """Build a judge's task for a pair of responses, drawing at random which is shown first."""
    order = sorted(pair.sides, reverse=request.draw("side", judge, pair.dialogue, pair.turn) < 0.5)
    question = ComparisonQuestion(
        title=f"{request.alias(pair.dialogue)}, turn {pair.turn}",
        background=pair.background,
        goal=pair.goal,
        sides=[pair.sides[system] for system in order],
        systems=order,
        scenario=pair.scenario,
        separate=pair.separate,
    )
    return Content(pair.dialogue, pair.turn, Mode.COMPARISON, question)


def pair_of(task: Content) -> ResponsePair:
    """Return the pair of responses that a comparison task shows, with the systems' names."""
    question = task.question_as(ComparisonQuestion)
    sides = dict(zip(question.systems, question.sides, strict=True))
    return ResponsePair(
        task.dialogue, task.turn, question.scenario, question.background, question.goal, sides
    )


def _sample(
    request: PushRequest, paired: Paired, held: Mapping[tuple[str, int], ResponsePair]
) -> list[ResponsePair]:
    """Return the pairs that the round holds, and those of more dialogues up to its limit.

    The counts of what was left out, and any cautions, are recorded in the round's settings.
    """
    given = {(pair.dialogue, pair.turn): pair for pair in paired.pairs}
    for (name, turn), pair in held.items():
        if given.get((name, turn)) != pair:
            raise InputError(
                f"The round {request.round.name!r} was made from other transcripts: these change "
                f"or lack turn {turn} of {name!r:.100}. Name all its files, or none. {_ANOTHER}"
            )
    names = {name for name, _ in held}
    new = sorted({name for name, _ in given} - names, key=lambda n: request.draw("sample", n))
    limit = request.settings.limit
    names.update(new[: max(limit - len(names), 0)] if limit else new)
    pairs = [pair for pair in paired.pairs if pair.dialogue in names]
    request.skipped += paired.skipped + [
        Notice(f"{pair.dialogue}, turn {pair.turn}, by {system}", "not drawn under --limit")
        for pair in paired.pairs
        if pair.dialogue not in names
        for system in pair.sides
    ]
    compared = Compared(
        systems=request.settings.systems,
        rows=2 * len(paired.pairs) + len(paired.skipped),
        dialogues=len(names),
        turns=len(pairs),
        separate_turns=sum(pair.separate for pair in pairs),
        left_out=count_reasons(request.skipped),
    )
    cautions = list(_cautions(pairs, compared.systems))
    request.record(compared=compared, cautions=cautions)
    for caution in cautions:
        request.warn(caution)
    if paired.by_topic:
        request.warn(
            f"chats with different ids were paired by their topic, {paired.by_topic:,} in all"
        )
    return pairs


def _cautions(pairs: Sequence[ResponsePair], systems: Sequence[str]) -> Iterable[str]:
    """Yield a warning for each feature of the transcripts that may bias the judges."""
    by_turn = {(pair.dialogue, pair.turn): pair for pair in pairs}
    echoed: set[str] = set()
    for pair in (pair for pair in pairs if not pair.separate):
        if before := by_turn.get((pair.dialogue, pair.turn - 1)):
            said = {text for _, text in pair.sides[systems[0]].history}
            own = [system for system, side in before.sides.items() if side.response in said]
            echoed.update(own if len(own) == 1 else ())
    if len(echoed) == 1:
        yield f"the shared histories hold earlier messages of {echoed.pop()}, which may favour it"
    for system in (system for system in systems if len(system) >= _SHORTEST_NAME):
        name = re.compile(rf"(?<!\w){re.escape(system)}(?!\w)")
        if count := sum(bool(name.search(pair.sides[system].response)) for pair in pairs):
            yield f"the name {system} is in {count:,} of its own responses, where judges see it"
