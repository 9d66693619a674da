"""Hidden checks: dialogues with known answers, some of whose pre-tags are wrong on purpose."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import islice, tee
from typing import Any

from annotate.pretag.builtin import BuiltinTagger
from annotate.studio.planning.known import is_whole, known_dialogues
from annotate.studio.planning.request import Request
from annotate.studio.planning.shown import as_change, for_correction, is_sorted
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.runs import newest_run_for, run_track
from annotate.workspace.tasks import Content
from schemas.dialogue import Dialogue, Example, Track, Values
from schemas.errors import InputError
from schemas.fields import Choice, Choices, Field, Scale, Sentence

_PLANTED_SHARE = 1 / 3
_DONORS = 50
"""How many known dialogues may lend a sentence that is wrong for another."""


def plan_checks(request: Request, work: dict[str, list[list[Content]]], busy: set[str]) -> None:
    """Mix checks in among each annotator's new dialogues. `busy` are the twin groups of those."""
    share = request.settings["checks"]
    if not share or not any(work.values()):
        return
    real = {t.dialogue for tasks in request.held.values() for t in tasks if t.mode != "check"}
    busy = busy | {get_dialogue(request.workspace, name).group for name in real}
    found = False
    for (email, pieces), checks in zip(
        work.items(), tee(_checks(request, busy), len(work)), strict=True
    ):
        held = {task.dialogue: task.mode == "check" for task in request.held.get(email, ())}
        had = sum(held.values())
        wanted = max(math.ceil(round(share * (len(held) - had + len(pieces)), 9)) - had, 0)
        unmet = (contents for group, contents in checks if group not in request.exposure[email].met)
        taken = list(islice(unmet, wanted))
        found = found or bool(taken) or bool(had)
        if len(taken) < wanted:
            request.warn(f"gets {len(taken)} of {wanted} checks: no more are known", email)
        for contents in taken:
            place = request.draw("place", email, contents[0].dialogue) * (len(pieces) + 1)
            pieces.insert(int(place), contents)
    if not found:
        raise InputError(
            f"--checks needs {request.scheme.name} dialogues that are wholly accepted, outside "
            "this round and new to the annotators. Accept or import some."
        )


def _checks(request: Request, busy: set[str]) -> Iterator[tuple[str, list[Content]]]:
    donors = [example for example, _ in islice(known_dialogues(request, "donor"), _DONORS)]
    warned = False
    for example, by_people in known_dialogues(request, "check"):
        if example.dialogue.group not in busy and (contents := _check(request, example, donors)):
            if not by_people and not warned:
                request.warn("some checks have answers that no person made; trust those less")
                warned = True
            yield example.dialogue.group, contents


def _check(request: Request, example: Example, donors: Sequence[Example]) -> list[Content]:
    """The tasks of one check, or none if they could be told from ordinary ones."""
    scheme, dialogue, track = request.scheme, example.dialogue, example.track
    if not all(is_whole(scheme, values) for values in track.values()):
        return []
    unknown: Values = {}
    if scheme.carried and not _has_sorted_beliefs(request, dialogue, track):
        # No box can hold such beliefs, so drafted ones stand in, with the fields that follow from
        # them. None of those is part of the answer.
        carried, drafts = scheme.carried.name, _drafts(request, dialogue)
        unknown = {f.name: None for f in scheme.fields if carried in (f.name, *f.after)}
        track = {
            n: values | {name: drafts.get(n, {}).get(name) for name in unknown}
            for n, values in track.items()
        }
        whole = all(is_whole(scheme, values) for values in track.values())
        if not whole or not _has_sorted_beliefs(request, dialogue, track):
            return []
    states = scheme.states(dialogue, track)
    chance = random.Random(request.draw("plant", dialogue.id))
    spoiled = chance.sample(sorted(track), math.ceil(len(track) * _PLANTED_SHARE))
    others = [v for d in donors if d.dialogue.id != dialogue.id for v in d.track.values()]
    others = [values for values in others if is_whole(scheme, values)]
    contents = []
    for number, values in sorted(track.items()):
        planted: Values = {}
        if number in spoiled:
            known = (field for field in scheme.fields if field.name not in unknown)
            wrong = [(f.name, _wrong(f, values[f.name], others, chance)) for f in known]
            possible = [(name, value) for name, value in wrong if value is not None]
            planted = dict(chance.sample(possible, min(len(possible), 1)))
        answer = as_change(scheme, values, states, number) | unknown
        shown = for_correction(scheme, values | planted, states, number)
        secret = {"answer": answer, "planted": list(planted)}
        contents.append(Content(dialogue.id, number, "check", None, shown, secret))
    return contents


def _drafts(request: Request, dialogue: Dialogue) -> Track:
    if run := newest_run_for(request.workspace, dialogue):
        return run_track(request.workspace, dialogue.id, run.id)
    return {draft.turn: draft.values for draft in BuiltinTagger().tag([dialogue])[0]}


def _has_sorted_beliefs(request: Request, dialogue: Dialogue, track: Track) -> bool:
    carried = request.scheme.carried
    given = all(carried and values.get(carried.name) is not None for values in track.values())
    return given and all(map(is_sorted, request.scheme.states(dialogue, track).values()))


def _wrong(field: Field, right: Any, others: Sequence[Values], chance: random.Random) -> Any:
    """A value so far from the right one that a careful reader would not let it stand, or None."""
    match field:
        case Choice():
            return max(field.levels, key=lambda level: (abs(level - right), chance.random()))
        case Choices():
            apart = [o for os in field.categories.values() if not {*os} & {*right} for o in os]
            options = apart or [option for option in field.options if option not in right]
            return [chance.choice(options)] if options else None
        case Scale():
            low, high = field.levels[0], field.levels[-1]
            absent = [item for item in next(iter(field.groups.values())) if right[item] == low]
            return right | {chance.choice(absent): high} if absent else None
        case Sentence():
            sentences = [values[field.name] for values in others if values[field.name] != right]
            return chance.choice(sentences) if sentences else None
    return None
