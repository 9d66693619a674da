"""Scoring a run's pre-tags against the accepted labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.decisions import accepted_labels
from annotate.workspace.dialogues import iter_dialogues, schemes_present
from annotate.workspace.labels import Author, authors, get_label, labels_by, track_of
from annotate.workspace.runs import find_run, run_track, runs_of
from qc.stats.estimates import Estimate, Floats, from_totals, mean
from qc.study.baselines import best_constant
from qc.study.comparing import View, agree, closeness, describe_closeness, mix_ups, views_of
from schemas.errors import InputError, Notice
from schemas.fields import BeliefList, Choice, Choices, Field
from schemas.identity import spell_split
from schemas.scheme import Scheme

_BINS = 5
_CONFUSIONS_KEPT = 10


@dataclass(frozen=True)
class Calibration:
    """Stated confidence against how often the whole value was right."""

    expected_error: float
    brier: float
    bins: list[dict[str, float]]
    """`confidence`, `right` and `turns`, for each fifth of the range that has turns."""


@dataclass(frozen=True)
class Comparison:
    """With a second run, on the turns that both drafted."""

    run: str
    turns: int
    score: Estimate
    difference: Estimate
    """The first run less this one, turn by turn."""


@dataclass(frozen=True)
class FieldScore:
    run: str
    turns: int
    metric: str
    score: Estimate
    baseline: Estimate
    """Of the best answer that is the same at every turn."""
    gain: Estimate
    macro_f1: Estimate | None
    baseline_macro_f1: Estimate | None
    confusions: list[dict[str, str | int]]
    """`accepted`, `drafted` and `turns`, the most frequent first."""
    calibration: Calibration | None
    against: Comparison | None


@dataclass(frozen=True)
class Scores:
    fields: dict[str, FieldScore]
    warnings: list[Notice]


@dataclass(frozen=True)
class _Turn:
    dialogue: str
    twin_group: str
    gold: View
    draft: View
    confidence: dict[str, float]
    rival: View | None
    corrected: str | None
    """The author of the pre-tag that the accepted label was corrected from."""
    by_people: bool


def score(
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    run: str | None = None,
    against: str | None = None,
    split: str | None = None,
    uncorrected: bool = False,
) -> Scores:
    """Compare a run, by default each scheme's newest, with the accepted labels.

    `against` names a second run. `uncorrected` keeps only the accepted labels that were not made
    by correcting either run.
    """
    fields, split = {}, split and spell_split(split)
    warnings: list[Notice] = []
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        named, rival = (find_run(opened, name) if name else None for name in (run, against))
        for each in schemes_present(opened, scheme):
            others = [r for r in runs_of(opened, each.name) if r != rival]
            if not (chosen := named or next(iter(others), None)):
                continue
            names = [author.name for author in (chosen, rival) if author]
            turns = list(_turns(opened, each, chosen, rival, split))
            turns = [t for t in turns if not (uncorrected and t.corrected in names)]
            if twins := len(turns) - len(turns := _without_twins(turns)):
                reason = f"{twins:,} turns are left out, because a twin of theirs is scored"
                warnings.append(Notice(each.name, reason))
            warnings += _warnings(each, turns, names)
            for field in each.fields:
                if usable := [t for t in turns if t.gold.has(field) and t.draft.has(field)]:
                    fields[field.name] = _score(field, usable, names)
                elif turns:
                    reason = "not scored: its accepted values are missing or have no polarity"
                    warnings.append(Notice(field.name, reason))
    if not fields:
        narrowed = " within --split or --uncorrected" if split or uncorrected else ""
        raise InputError(
            f"No turn has both a pre-tag and an accepted label{narrowed}. Accept corrections with "
            "`qc accept`, or pre-tag a labelled file with `annotate pretag FILE`."
        )
    return Scores(fields, warnings)


def _turns(
    workspace: Workspace, scheme: Scheme, run: Author, rival: Author | None, split: str | None
) -> Iterator[_Turn]:
    known = authors(workspace)
    for dialogue in iter_dialogues(workspace, scheme.name):
        wanted = not split or split == dialogue.split
        accepted = accepted_labels(workspace, dialogue.id) if wanted else {}
        drafts = labels_by(workspace, dialogue.id, run.id) if accepted else {}
        if not drafts:
            continue
        gold = views_of(scheme, dialogue, track_of(accepted.values()))
        ours = views_of(scheme, dialogue, run_track(workspace, dialogue.id, run.id))
        theirs = views_of(
            scheme, dialogue, run_track(workspace, dialogue.id, rival.id) if rival else {}
        )
        for turn, label in accepted.items():
            author = known[label.author]
            if turn in drafts and author.kind != "run":
                seen = known[get_label(workspace, label.saw).author].name if label.saw else None
                yield _Turn(
                    *(dialogue.id, dialogue.group, gold[turn], ours[turn], drafts[turn].confidence),
                    *(theirs.get(turn), seen, author.origin == "people"),
                )


def _without_twins(turns: Sequence[_Turn]) -> list[_Turn]:
    """Of twins, the first of those with the most turns to score."""
    sizes = Counter((turn.twin_group, turn.dialogue) for turn in turns)
    kept = dict(pair for pair, _ in reversed(sizes.most_common()))
    return [turn for turn in turns if kept[turn.twin_group] == turn.dialogue]


def _warnings(scheme: Scheme, turns: Sequence[_Turn], runs: Sequence[str]) -> Iterator[Notice]:
    for name in runs:
        if count := sum(turn.corrected == name for turn in turns):
            yield Notice(
                f"{name} ({scheme.name})",
                f"{count:,} of {len(turns):,} accepted labels came from correcting this very run, "
                "which flatters it. --uncorrected leaves them out",
            )
    if count := sum(not turn.by_people for turn in turns):
        reason = f"{count:,} of {len(turns):,} accepted labels are not recorded as people's work"
        yield Notice(scheme.name, reason)


def _score(field: Field, turns: Sequence[_Turn], runs: Sequence[str]) -> FieldScore:
    dialogues, constant = [t.dialogue for t in turns], best_constant(field, [t.gold for t in turns])
    ours = [closeness(field, t.draft, t.gold) or 0.0 for t in turns]
    trivial = [closeness(field, constant, t.gold) or 0.0 for t in turns]
    paired = [
        (t.dialogue, own, closeness(field, t.rival, t.gold) or 0.0)
        for t, own in zip(turns, ours, strict=True)
        if t.rival and t.rival.has(field)
    ]
    comparison = None
    if len(runs) > 1:
        both = [entry[0] for entry in paired]
        lead = mean(both, [own - other for _, own, other in paired], share=False)
        comparison = Comparison(runs[1], len(both), mean(both, [e[2] for e in paired]), lead)
    confused = Counter(pair for t in turns for pair in mix_ups(field, t.gold, t.draft))
    return FieldScore(
        run=runs[0],
        turns=len(turns),
        metric=describe_closeness(field),
        score=mean(dialogues, ours),
        baseline=mean(dialogues, trivial),
        gain=mean(dialogues, [a - b for a, b in zip(ours, trivial, strict=True)], share=False),
        macro_f1=_macro_f1(field, turns, [t.draft for t in turns]),
        baseline_macro_f1=_macro_f1(field, turns, [constant] * len(turns)),
        confusions=[
            {"accepted": gold, "drafted": draft, "turns": count}
            for (gold, draft), count in confused.most_common(_CONFUSIONS_KEPT)
        ],
        calibration=_calibration(field, turns),
        against=comparison,
    )


def _macro_f1(field: Field, turns: Sequence[_Turn], drafts: Sequence[View]) -> Estimate | None:
    """Over the labels that are accepted or drafted at least once."""
    if not isinstance(field, Choice | Choices):
        return None

    def marks(view: View) -> list[bool]:
        value = view.values[field.name]
        if isinstance(field, Choice):
            return [level == value for level in field.levels]
        return [option in value for option in field.options]

    def of_totals(totals: Floats) -> Floats:
        hits, uses = np.split(totals, 2, axis=-1)
        return np.asarray((2 * hits / np.maximum(uses, 1)).sum(-1) / (uses > 0).sum(-1))

    gold, ours = np.array([marks(t.gold) for t in turns]), np.array([marks(d) for d in drafts])
    rows = np.hstack([gold & ours, gold.astype(int) + ours])
    return from_totals([t.dialogue for t in turns], rows, of_totals, share=True)


def _calibration(field: Field, turns: Sequence[_Turn]) -> Calibration | None:
    def right(turn: _Turn) -> bool:
        if isinstance(field, BeliefList):
            return agree(field, turn.draft, turn.gold)
        return closeness(field, turn.draft, turn.gold) == 1

    stated = [(t.confidence[field.name], right(t)) for t in turns if field.name in t.confidence]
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
