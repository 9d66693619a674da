"""Hidden checks: dialogues with known answers, some of whose pre-tags are wrong on purpose."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import islice, tee
from typing import Any, assert_never

from annotate.pretag.builtin import BuiltinTagger
from annotate.rounds.known_answers import is_whole, known_dialogues
from annotate.rounds.request import PushRequest
from annotate.rounds.task_contents import as_changes, asked_at, filled_in, has_polarity
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.questions import DialogueCheck, TurnCheck
from annotate.workspace.runs import newest_run_for, run_track
from annotate.workspace.tasks import Content
from schemas.consensus.evidence import WHOLE
from schemas.dialogue import Dialogue, Example, Values, ValuesByTurn
from schemas.errors import InputError
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.origins import Mode
from schemas.scheme import Scheme

_PLANTED_SHARE = 1 / 3
"""The share of a hidden check's turns in which one field is filled in wrongly on purpose."""
_DONORS = 50
"""The number of accepted dialogues from which sentences are borrowed as wrong answers."""


def plan_checks(request: PushRequest, work: dict[str, list[list[Content]]], busy: set[str]) -> None:
    """Insert hidden checks, whose answers are known, at random places in each annotator's `work`.

    `busy` has the twin groups of the dialogues in `work`, which cannot serve as checks.
    """
    share = request.settings.checks
    if not share or not any(work.values()):
        return
    real = {t.dialogue for tasks in request.held.values() for t in tasks if t.mode != Mode.CHECK}
    busy = busy | {get_dialogue(request.workspace, one).group for one in real}
    found = False
    for (name, pieces), checks in zip(
        work.items(), tee(_checks(request, busy), len(work)), strict=True
    ):
        held = {task.dialogue: task.mode == Mode.CHECK for task in request.held.get(name, ())}
        had = sum(held.values())
        wanted = max(math.ceil(round(share * (len(held) - had + len(pieces)), 9)) - had, 0)
        unmet = (contents for group, contents in checks if group not in request.exposure[name].met)
        taken = list(islice(unmet, wanted))
        found = found or bool(taken) or bool(had)
        if len(taken) < wanted:
            request.warn(f"gets {len(taken)} of {wanted} checks: no more are known", name)
        for contents in taken:
            place = request.draw("place", name, contents[0].dialogue) * (len(pieces) + 1)
            pieces.insert(int(place), contents)
    if not found:
        raise InputError(
            f"--checks needs {request.scheme.name} dialogues that are wholly accepted, outside "
            "this round and new to the annotators. Accept or import some."
        )


def _checks(request: PushRequest, busy: set[str]) -> Iterator[tuple[str, list[Content]]]:
    """Yield the twin group and the tasks of each accepted dialogue that can serve as a check."""
    donors = [example for example, _ in islice(known_dialogues(request, "donor"), _DONORS)]
    warned = False
    for example, by_people in known_dialogues(request, "check"):
        if example.dialogue.group not in busy and (contents := _check(request, example, donors)):
            if not by_people and not warned:
                request.warn("some checks have answers that no person made; trust those less")
                warned = True
            yield example.dialogue.group, contents


def _check(request: PushRequest, example: Example, donors: Sequence[Example]) -> list[Content]:
    """Build the tasks of a hidden check from an accepted dialogue, with some errors planted.

    The list is empty if annotators could tell the tasks from ordinary ones.
    """
    scheme, dialogue, track = request.scheme, example.dialogue, example.track
    fields = {turn.number: scheme.fields_at(turn) for turn in scheme.turns(dialogue)}
    if not all(is_whole(fields[n], track.get(n, {})) for n in fields):
        return []
    unknown: Values = {}
    if unfit := _unfit_for_a_ledger(scheme, dialogue, track):
        # No box can hold such beliefs, so drafted ones stand in, with the fields that follow from
        # them. None of those is part of the answer.
        drafts = _drafts(request, dialogue)
        unknown = {f.name: None for f in scheme.fields if unfit & {f.name, *f.after}}
        track = {
            n: track[n] | {name: drafts.get(n, {}).get(name) for name in unknown} for n in fields
        }
        whole = all(is_whole(fields[n], values) for n, values in track.items())
        if not whole or _unfit_for_a_ledger(scheme, dialogue, track):
            return []
    chance = random.Random(request.draw("plant", dialogue.id))
    others = [v for d in donors if d.dialogue.id != dialogue.id for v in d.track.values()]
    planted: dict[int, Values] = {number: {} for number in fields}
    for number in sorted(chance.sample(sorted(fields), math.ceil(len(fields) * _PLANTED_SHARE))):
        known = (field for field in fields[number] if field.name not in unknown)
        wrong = [(f.name, _wrong(f, track[number][f.name], others, chance)) for f in known]
        possible = [(name, value) for name, value in wrong if value is not None]
        planted[number] = dict(chance.sample(possible, min(len(possible), 1)))
    spoiled = {number: track[number] | planted[number] for number in fields}
    if scheme.belief_fields:
        key = {n: values | unknown for n, values in as_changes(scheme, dialogue, track).items()}
        check = DialogueCheck(
            **dict(filled_in(scheme, dialogue, spoiled)),
            key=key,
            planted={turn: list(names) for turn, names in planted.items()},
        )
        return [Content(dialogue.id, WHOLE, Mode.CHECK, check)]
    return [
        Content(
            dialogue.id,
            n,
            Mode.CHECK,
            TurnCheck(
                asked=asked_at(scheme, [dialogue.turn(n)]),
                prefill=spoiled[n],
                key=track[n],
                planted=list(planted[n]),
            ),
        )
        for n in fields
    ]


def _drafts(request: PushRequest, dialogue: Dialogue) -> ValuesByTurn:
    """Return a dialogue's newest pre-tags, or else new ones from the built-in tagger."""
    if run := newest_run_for(request.workspace, dialogue):
        return run_track(request.workspace, dialogue.id, run.id)
    return {
        draft.turn: draft.values
        for draft in BuiltinTagger(schemes=[request.scheme]).tag([dialogue])[0]
    }


def _unfit_for_a_ledger(scheme: Scheme, dialogue: Dialogue, track: ValuesByTurn) -> set[str]:
    """Return the fields of beliefs that lack a turn's value, or have a belief without polarity."""
    unfit = set()
    for field in scheme.belief_fields:
        turns = scheme.turns_with(dialogue, field)
        given = all(track.get(turn.number, {}).get(field.name) is not None for turn in turns)
        if not given or not all(map(has_polarity, field.states(dialogue, track).values())):
            unfit.add(field.name)
    return unfit


def _wrong(field: Field, right: Any, others: Sequence[Values], chance: random.Random) -> Any:
    """Return a clearly wrong value to plant in a field, or None if there is no such value."""
    match field:
        case Choice() if field.distinct:
            return None  # Any other option would clash with another item's.
        case Choice():
            at = field.options.index(right)
            away = {o: abs(n - at) if field.ordered else 1 for n, o in enumerate(field.options)}
            del away[right]
            return max(away, key=lambda option: (away[option], chance.random()), default=None)
        case Choices():
            apart = [o for os in field.categories.values() if not {*os} & {*right} for o in os]
            options = apart or [option for option in field.options if option not in right]
            return [chance.choice(options)] if options else None
        case Scale():
            low, high = field.levels[0], field.levels[-1]
            absent = [item for item in next(iter(field.groups.values())) if right[item] == low]
            item = chance.choice(absent or field.items)
            return right | {item: high if right[item] - low < high - right[item] else low}
        case Sentence():
            usable = (values for values in others if is_whole([field], values))
            sentences = [values[field.name] for values in usable if values[field.name] != right]
            return chance.choice(sentences) if sentences else None
        case BeliefList() | Link():
            return None
        case _:
            assert_never(field)
