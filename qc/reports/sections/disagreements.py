"""Which labels annotators mix up most often in a study, and which turns they should discuss."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from annotate.rounds.task_contents import card
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from qc.stats.closeness import mix_ups
from qc.stats.mix_ups import MixUp
from qc.study.answer_pairs import differing_pairs
from qc.study.answers import Study, TurnAnswer, comparable_groups
from schemas.fields import Choice, Choices, Scale

_TURNS_SHOWN = 8
MIX_UPS_SHOWN = 5
"""How many of the most often swapped pairs of labels are listed for each field."""
HISTORY_SHOWN = 6
"""How many earlier utterances are shown before a turn on which annotators differ."""


@dataclass(frozen=True)
class Disagreement:
    """A turn on which annotators differ, with its text and everyone's answers."""

    dialogue_id: str
    turn: int
    work: str
    closeness: float
    utterances: list[dict[str, str]]
    """The `speaker` and `text` of the last few utterances, ending with the turn's own."""
    answers: dict[str, dict[str, list[str]]]
    """Each annotator's answer as lines of text, by annotator and then by field."""


def common_mix_ups(study: Study, works: Mapping[str, str | None]) -> list[MixUp]:
    """Return the pairs of labels that annotators swap most often, a few for each field.

    `works` gives, by field, the kind of work in which to count them.
    """
    found = []
    for field in (f for f in study.scheme.fields if isinstance(f, Choice | Choices | Scale)):
        pairs: Counter[tuple[str, str]] = Counter()
        turns: Counter[tuple[str, str]] = Counter()
        differing, work = 0, works.get(field.name)
        for group in comparable_groups(study.of(str(work)), field):
            swapped: Counter[tuple[str, str]] = Counter()
            for first, second, times in differing_pairs(field, group):
                differing += times
                for pair in mix_ups(field, first, second):
                    swapped[min(pair), max(pair)] += times
            pairs.update(swapped)
            turns.update(swapped.keys())
        ranked = sorted(pairs.items(), key=lambda entry: (-entry[1], entry[0]))
        found += [
            MixUp(field.name, pair, times, differing, turns[pair], work)
            for pair, times in ranked[:MIX_UPS_SHOWN]
        ]
    return found


def worst_turns(
    workspace: Workspace, study: Study, close: Mapping[TurnAnswer, float]
) -> list[Disagreement]:
    """Return the few turns on which annotators differ most, at most one from each dialogue."""
    groups = defaultdict(list)
    for answer in close:
        groups[answer.dialogue, answer.turn, answer.work].append(answer)
    found: dict[str, Disagreement] = {}
    ranked = sorted(
        (fmean(close[answer] for answer in group), key) for key, group in groups.items()
    )
    for value, (name, number, work) in ranked:
        if value < 1 and len(found) < _TURNS_SHOWN and name not in found:
            turn = get_dialogue(workspace, name).turn(number)
            said = (*turn.history[-HISTORY_SHOWN:], *turn.said)
            asked = study.scheme.fields_at(turn)
            answers = {
                answer.annotator: card(study.scheme, answer.view.values, answer.view.states, asked)
                for answer in groups[name, number, work]
            }
            utterances = [{"speaker": u.name or u.speaker, "text": u.text} for u in said]
            found[name] = Disagreement(name, number, work, value, utterances, answers)
    return list(found.values())
