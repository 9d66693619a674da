"""Where annotators part: the turns to discuss, and the definitions that they mix up."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean

from annotate.studio.planning.shown import card
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from qc.study.comparing import closeness, mix_ups
from qc.study.judgements import Study, by_turn

_TURNS_SHOWN = 8
_MIX_UPS_SHOWN = 5
_HISTORY_SHOWN = 6


@dataclass(frozen=True)
class MixUp:
    """Two labels of which one annotator gave one where another gave the other."""

    field: str
    labels: tuple[str, str]
    times: int
    disagreements: int
    """How often two annotators differed on the field at all."""


@dataclass(frozen=True)
class Disagreement:
    dialogue_id: str
    turn: int
    work: str
    closeness: float
    utterances: list[dict[str, str]]
    """`speaker` and `text`, ending with the turn's own two."""
    answers: dict[str, dict[str, list[str]]]
    """Annotator to field to lines."""


def common_mix_ups(study: Study) -> list[MixUp]:
    found = []
    for field in study.scheme.fields:
        pairs: Counter[tuple[str, str]] = Counter()
        differing = 0
        for meeting in study.meetings:
            views = meeting.first.view, meeting.second.view
            pairs.update((min(pair), max(pair)) for pair in mix_ups(field, *views))
            differing += closeness(field, *views) not in (None, 1)
        ranked = sorted(pairs.items(), key=lambda entry: (-entry[1], entry[0]))
        found += [MixUp(field.name, *entry, differing) for entry in ranked[:_MIX_UPS_SHOWN]]
    return found


def worst_turns(workspace: Workspace, study: Study) -> list[Disagreement]:
    """The least close turn of each of the dialogues with the least close turns."""
    values = defaultdict(list)
    for meeting in study.meetings:
        first = meeting.first
        values[first.dialogue, first.turn, first.work].append(meeting.closeness)
    worst: dict[str, tuple[float, int, str]] = {}
    for value, (name, number, work) in sorted((fmean(v), key) for key, v in values.items()):
        if value < 1 and len(worst) < _TURNS_SHOWN:
            worst.setdefault(name, (value, number, work))
    groups, found = by_turn(study.judgements), []
    for name, (value, number, work) in worst.items():
        turn = get_dialogue(workspace, name).turn(number)
        said = (*turn.history[-_HISTORY_SHOWN:], turn.opening, turn.reply)
        answers = {
            j.annotator: card(study.scheme, j.view.values, j.view.state)
            for j in groups[name, number]
            if j.work == work
        }
        utterances = [{"speaker": u.speaker, "text": u.text} for u in said]
        found.append(Disagreement(name, number, work, value, utterances, answers))
    return found
