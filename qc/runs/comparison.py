"""`qc compare`: how far several runs agree with each other, without any accepted label."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import assert_never

from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import field_keys, schemes_present
from annotate.workspace.twin_choice import without_twins
from qc.runs.drafts import drafted_by_all, named_runs, no_shared_turn
from qc.stats.agreement import Agreement, measure, measure_scale
from qc.stats.closeness import TurnValues, closeness, describe_closeness
from qc.stats.coefficients import TITLES
from qc.stats.ratings import code_ratings, code_sets
from schemas.errors import Notice
from schemas.estimates import Estimate, mean
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.hashing import draw
from schemas.results import short_repr

_Turn = tuple[str, int, list[TurnValues]]
"""A dialogue's id, a turn's number, and each run's values for that turn."""


@dataclass(frozen=True)
class RunPair:
    """How alike two runs' drafts of one field are, from 0 to 1."""

    first: str
    second: str
    agreement: Estimate


@dataclass(frozen=True)
class ComparedField:
    """How alike the runs' drafts of one field are, beside what chance would give."""

    turns: int
    measure: str
    """A phrase that says how two values are compared, such as "same option"."""
    agreement: Estimate
    """The mean over all pairs of runs, from 0 to 1."""
    chance: float
    """The same mean when one run's draft is set beside another's for some other turn."""
    alpha: Estimate | None
    """Krippendorff's alpha, or None for free text."""
    alpha_name: str | None
    pairs: list[RunPair]


@dataclass
class CompareResult:
    """The result of `compare_runs`: the runs' agreement on each field."""

    runs: list[str]
    fields: dict[str, ComparedField] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)

    __repr__ = short_repr


def compare_runs(
    runs: Sequence[str], *, workspace: str | Path = "workspace", scheme: str | None = None
) -> CompareResult:
    """Measure how far several runs agree, on the turns that all of them drafted.

    No accepted label is needed or read. Models can agree and all be wrong, so this is no accuracy.

    Args:
        runs: The names of two or more runs, or the start of each.
        workspace: The workspace's folder.
        scheme: Compare the drafts of this scheme only.
    """
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        found = named_runs(opened, runs)
        result = CompareResult([run.name for run in found])
        for each in schemes_present(opened, scheme):
            drafted = list(drafted_by_all(opened, each, found, result.warnings))
            sizes = {one.dialogue.id: len(one.turns) for one in drafted}
            kept, keys = without_twins(opened, each.name, sizes), field_keys(opened, each)
            turns = [
                (one.dialogue.id, turn, one.at(turn))
                for one in drafted
                if one.dialogue.id in kept
                for turn in one.turns
            ]
            for declared in each.fields:
                key = keys[declared.name]
                if usable := [t for t in turns if all(view.has(declared) for view in t[2])]:
                    result.fields[key] = _compare(declared, usable, result.runs)
                elif turns:
                    reason = "not compared: at no turn does every run have a value"
                    result.warnings.append(Notice(key, reason))
    if not result.fields:
        raise no_shared_turn()
    return result


def _compare(declared: Field, turns: Sequence[_Turn], names: Sequence[str]) -> ComparedField:
    dialogues = [dialogue for dialogue, _, _ in turns]
    views = [own for _, _, own in turns]
    shuffled = [own for _, _, own in sorted(turns, key=lambda turn: draw("chance", *turn[:2]))]
    neighbours = list(zip(shuffled, shuffled[1:] + shuffled[:1], strict=True))
    pairs = list(combinations(range(len(names)), 2))
    alike = [[closeness(declared, own[a], own[b]) or 0.0 for own in views] for a, b in pairs]
    alpha = _alpha(declared, turns, names)
    return ComparedField(
        turns=len(turns),
        measure=describe_closeness(declared),
        agreement=mean(dialogues, [fmean(each) for each in zip(*alike, strict=True)]),
        chance=fmean(
            closeness(declared, one[a], other[b]) or 0.0
            for one, other in neighbours
            for a, b in pairs
        ),
        alpha=alpha[0].coefficient(alpha[1]) if alpha else None,
        alpha_name=TITLES[alpha[1]] if alpha else None,
        pairs=[
            RunPair(names[a], names[b], mean(dialogues, own))
            for (a, b), own in zip(pairs, alike, strict=True)
        ],
    )


def _alpha(
    declared: Field, turns: Sequence[_Turn], names: Sequence[str]
) -> tuple[Agreement, str] | None:
    """Return a field's coefficients with the name of the alpha that suits its kind, or None."""
    given = [
        (dialogue, turn, name, view)
        for dialogue, turn, views in turns
        for name, view in zip(names, views, strict=True)
    ]
    values = [(d, t, run, view.values[declared.name]) for d, t, run, view in given]
    match declared:
        case Choice():
            places = [(d, t, run, declared.options.index(value)) for d, t, run, value in values]
            ratings = code_ratings(places, range(len(declared.options)), ordered=declared.ordered)
            level = "ordinal" if declared.ordered else "nominal"
            return measure(ratings), f"krippendorff_alpha_{level}"
        case Choices():
            ratings = code_sets(values, declared.options, empty_allowed=declared.allow_none)
            return measure(ratings), "krippendorff_alpha_masi"
        case Scale():
            dialogues = [dialogue for dialogue, _, _ in turns]
            scores = {
                item: [(d, t, run, v[item]) for d, t, run, v in values if v.get(item) is not None]
                for item in declared.items
            }
            items = {
                item: code_ratings(own, declared.levels, ordered=True, dialogues=dialogues)
                for item, own in scores.items()
                if own
            }
            return (measure_scale(items), "krippendorff_alpha_interval") if items else None
        case BeliefList():
            is_open = [(d, t, run, view.beliefs_in(declared).any_open) for d, t, run, view in given]
            return measure(code_ratings(is_open, (False, True))), "krippendorff_alpha_nominal"
        case Sentence() | Link():
            return None
        case _:
            assert_never(declared)
