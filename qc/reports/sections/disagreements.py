"""Where annotators part: the turns to discuss, and the definitions that they mix up."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from annotate.rounds.task_contents import card
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from qc.reports.sections.closeness import mix_ups
from qc.reports.sections.confusions import MixUp
from qc.reports.sections.judgements import Judgement, Study, rivals
from qc.reports.sections.meetings import opposed
from schemas.fields import Choice, Choices, Scale

_TURNS_SHOWN = 8
MIX_UPS_SHOWN = 5
HISTORY_SHOWN = 6


@dataclass(frozen=True)
class Disagreement:
    dialogue_id: str
    turn: int
    work: str
    closeness: float
    utterances: list[dict[str, str]]
    """`speaker` and `text`, ending with the turn's own."""
    answers: dict[str, dict[str, list[str]]]
    """Annotator to field to lines."""


def common_mix_ups(study: Study) -> list[MixUp]:
    found = []
    for field in (f for f in study.scheme.fields if isinstance(f, Choice | Choices | Scale)):
        pairs: Counter[tuple[str, str]] = Counter()
        differing = 0
        for group in rivals(study.judgements, field):
            for first, second, times in opposed(field, group):
                differing += times
                for pair in mix_ups(field, first, second):
                    pairs[min(pair), max(pair)] += times
        ranked = sorted(pairs.items(), key=lambda entry: (-entry[1], entry[0]))
        found += [MixUp(field.name, *entry, differing) for entry in ranked[:MIX_UPS_SHOWN]]
    return found


def worst_turns(
    workspace: Workspace, study: Study, close: Mapping[Judgement, float]
) -> list[Disagreement]:
    """The least close turn of each of the dialogues with the least close turns."""
    groups = defaultdict(list)
    for j in close:
        groups[j.dialogue, j.turn, j.work].append(j)
    found: dict[str, Disagreement] = {}
    ranked = sorted((fmean(close[j] for j in group), key) for key, group in groups.items())
    for value, (name, number, work) in ranked:
        if value < 1 and len(found) < _TURNS_SHOWN and name not in found:
            turn = get_dialogue(workspace, name).turn(number)
            said = (*turn.history[-HISTORY_SHOWN:], *turn.said)
            asked = study.scheme.fields_at(turn)
            answers = {
                j.annotator: card(study.scheme, j.view.values, j.view.state, asked)
                for j in groups[name, number, work]
            }
            utterances = [{"speaker": u.name or u.speaker, "text": u.text} for u in said]
            found[name] = Disagreement(name, number, work, value, utterances, answers)
    return list(found.values())
