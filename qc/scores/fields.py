"""One run's figures for one field, and the turns that it got wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from annotate.pretag.builtin.rulebook import Fittable
from annotate.pretag.taggers.measures import Accepted
from qc.scores.results import Calibration, Comparison, FieldScore, LabelScore, Measure, WrongTurn
from qc.scores.turns import LabelledTurn
from qc.stats.baselines import best_constant
from qc.stats.closeness import TurnValues, closeness, describe_closeness, mix_ups
from schemas.estimates import LEAD, Estimate, mean
from schemas.f1 import macro_f1
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence

_BINS = 5
_CONFUSIONS_KEPT = 10


def score_field(
    field: Field, turns: Sequence[LabelledTurn], run: str, rival: str | None
) -> FieldScore:
    """Score a run's drafts of one field against the accepted labels, a constant and a `rival` run.

    `turns` must hold only turns at which the run can be scored.
    """
    dialogues, constant = [t.dialogue for t in turns], best_constant(field, [t.gold for t in turns])
    ours = [_closeness(field, turn, run) for turn in turns]
    trivial = [closeness(field, constant, turn.gold) or 0.0 for turn in turns]
    confused = Counter(p for t in turns for p in mix_ups(field, t.gold, t.draft(run, field)))
    macro: Measure | None = None
    measures, labels = {}, {}
    if isinstance(field, Fittable):
        drafts = [turn.draft(run, field).values[field.name] for turn in turns]
        values = [turn.gold.values[field.name] for turn in turns]
        accepted = Accepted(field, dialogues, values, [t.unknown[field.name] for t in turns])
        measures, labels = _measures(accepted, drafts), _labels(accepted, drafts)
        if not isinstance(field, Scale):
            both = drafts, [constant.values[field.name]] * len(turns)
            macro = Measure(*(macro_f1(dialogues, *accepted.labels(d)).estimate() for d in both))
    return FieldScore(
        run=run,
        turns=len(turns),
        metric=describe_closeness(field),
        score=mean(dialogues, ours),
        baseline=mean(dialogues, trivial),
        gain=mean(dialogues, [a - b for a, b in zip(ours, trivial, strict=True)], LEAD),
        macro_f1=macro.score if macro else None,
        baseline_macro_f1=macro.baseline if macro else None,
        confusions=[
            {"accepted": gold, "drafted": draft, "turns": count}
            for (gold, draft), count in confused.most_common(_CONFUSIONS_KEPT)
        ],
        calibration=_calibration(field, turns, run),
        against=_comparison(field, turns, run, rival) if rival else None,
        measures=measures,
        labels=labels,
        same_as_before=_same_as_before(field, turns, constant) if field.carries else None,
        on_changes=_on_changes(field, turns, run) if field.carries else None,
        turn_before=_turn_before(field, turns) if isinstance(field, Link) else None,
    )


def _same_as_before(field: Field, turns: Sequence[LabelledTurn], first: TurnValues) -> Estimate:
    """Score repeating the accepted value before. At a speaker's first turn it gives `first`."""
    befores = (TurnValues(turn.gold.earlier or {}) for turn in turns)
    scores = [
        closeness(field, before if before.has(field) else first, turn.gold)
        for before, turn in zip(befores, turns, strict=True)
    ]
    return mean([turn.dialogue for turn in turns], scores)


def _on_changes(field: Field, turns: Sequence[LabelledTurn], run: str) -> Estimate:
    changed = [turn for turn in turns if turn.gold.repeats(field) is False]
    return mean([t.dialogue for t in changed], [_closeness(field, t, run) for t in changed])


def _turn_before(field: Link, turns: Sequence[LabelledTurn]) -> Estimate:
    types = Counter(link["type"] for turn in turns for link in turn.gold.values[field.name])
    kind = max(types, key=types.__getitem__, default=None)
    scores = []
    for turn in turns:
        links = [{"turn": turn.number - 1, "type": kind, "quote": None}] if turn.number > 1 else []
        scores.append(closeness(field, TurnValues({field.name: links}), turn.gold))
    return mean([turn.dialogue for turn in turns], scores)


def wrong_turns(
    field: Field, key: str, turns: Sequence[LabelledTurn], run: str
) -> Iterator[WrongTurn]:
    """Yield each turn at which a run's draft of a field does not fully match the accepted label.

    Sentence fields yield none.
    """
    if isinstance(field, Sentence):
        return
    for turn in turns:
        if _closeness(field, turn, run) < 1:
            views, drafted = (turn.gold, turn.draft(run, field)), turn.drafts[run]
            yield WrongTurn(
                run,
                turn.dialogue,
                turn.number,
                key,
                accepted=_describe(field, *views),
                drafted=_describe(field, *reversed(views)),
                confidence=drafted.confidence.get(field.name),
                text=turn.text,
                reasoning=drafted.reasoning[field.name],
                before=turn.before,
            )


def _closeness(field: Field, turn: LabelledTurn, run: str) -> float:
    """Return how alike a run's draft and the accepted label are for one field and turn, from 0 to
    1.
    """
    return closeness(field, turn.draft(run, field), turn.gold) or 0.0


def _describe(field: Field, view: TurnValues, other: TurnValues) -> str:
    """Return a field's value as text.

    For a scale, give only the scores that differ from `other`.
    """
    value = view.values[field.name]
    if isinstance(field, BeliefList):
        return "; ".join(one.text for one in view.beliefs_in(field).state.concerns) or "none open"
    if isinstance(field, Scale):
        pairs = (
            (item, value.get(item), other.values[field.name].get(item)) for item in field.items
        )
        return ", ".join(f"{item} {a}" for item, a, b in pairs if None not in (a, b) and a != b)
    return field.describe(value)


def _comparison(field: Field, turns: Sequence[LabelledTurn], run: str, rival: str) -> Comparison:
    """Compare a run's score on a field with a rival run's, on the turns that both drafted."""
    both = [turn for turn in turns if turn.scores(rival, field)]
    dialogues, theirs = [t.dialogue for t in both], [_closeness(field, t, rival) for t in both]
    leads = [_closeness(field, t, run) - other for t, other in zip(both, theirs, strict=True)]
    return Comparison(rival, len(both), mean(dialogues, theirs), mean(dialogues, leads, LEAD))


def _measures(accepted: Accepted, drafts: Sequence[Any]) -> dict[str, Measure]:
    """Return the extra measures that suit a field's kind, such as micro-F1, each with
    its baseline.
    """
    named = {}
    if isinstance(accepted.field, Choices):
        named = {"micro_f1": accepted.score}
    elif isinstance(accepted.field, Scale):
        named = {"exact": accepted.score, "error": accepted.error}
    return {
        name: Measure(measure(drafts).estimate(), measure(accepted.constant()).estimate())
        for name, measure in named.items()
    }


def _labels(accepted: Accepted, drafts: Sequence[Any]) -> dict[str, LabelScore]:
    """Return the precision and recall of each label that was accepted or drafted at least once."""
    field, (gold, ours) = accepted.field, accepted.labels(drafts)
    found = {}
    for name in field.names:
        hits = [float(name in a and name in b) for a, b in zip(gold, ours, strict=True)]
        precision, recall = (
            [hit if name in labels else None for hit, labels in zip(hits, side, strict=True)]
            for side in (ours, gold)
        )
        uses = [len(side) - side.count(None) for side in (recall, precision)]
        if any(uses):
            found[field.describe(name) if isinstance(field, Choice) else str(name)] = LabelScore(
                uses[0],
                uses[1],
                mean(accepted.dialogues, precision),
                mean(accepted.dialogues, recall),
            )
    return found


def _calibration(field: Field, turns: Sequence[LabelledTurn], run: str) -> Calibration | None:
    """Compare a run's stated confidence with how often it is right.

    Return None if it states none.
    """
    stated = [
        (turn.drafts[run].confidence[field.name], _closeness(field, turn, run) == 1)
        for turn in turns
        if field.name in turn.drafts[run].confidence
    ]
    if not stated:
        return None
    parts = [[s for s in stated if min(int(s[0] * _BINS), _BINS - 1) == n] for n in range(_BINS)]
    bins = [
        {
            "confidence": fmean(c for c, _ in part),
            "right": fmean(r for _, r in part),
            "turns": len(part),
        }
        for part in parts
        if part
    ]
    error = sum(abs(b["confidence"] - b["right"]) * b["turns"] for b in bins) / len(stated)
    return Calibration(error, fmean((c - r) ** 2 for c, r in stated), bins)
