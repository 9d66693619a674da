"""The tables of response scores, state scores and judge's ratings, for terminal and report."""

from collections.abc import Mapping, Sequence

from annotate.output.tables import Table
from infer.cells import cell
from infer.metrics.scores import TITLES, SystemScores
from infer.support.judge import AVERAGE, CRITERIA, JudgeRatings
from infer.support.state_scores import STATE_TITLES, StateScores

Labels = Mapping[str, str]
"""A mapping from a system's full name to the shorter name shown in its table row."""
_PAIRED = "A star marks an interval that leaves out zero, with no correction for many comparisons."


def score_tables(
    title: str, systems: Sequence[SystemScores], labels: Labels, notes: Sequence[str] = ()
) -> list[Table]:
    """Return a table of the systems' metric scores, and one of their differences from the first."""
    metrics = list(systems[0].scores)
    header = ["", *(TITLES[metric] for metric in metrics)]
    rows = [
        [labels.get(s.system, s.system), *(cell(s.scores[m]) for m in metrics)] for s in systems
    ]
    failed = [
        f"{labels.get(s.system, s.system)}: {s.failed:,} of {s.rows:,} responses failed, and are "
        "scored as empty."
        for s in systems
        if s.failed
    ]
    tables = [Table("responses", title, header, rows, [*failed, *notes])]
    rival = systems[0].system
    if paired := [s for s in systems if s.against == rival]:
        rows = [
            [labels.get(s.system, s.system), *(cell(s.differences[m], 2, True) for m in metrics)]
            for s in paired
        ]
        against = f"Differences from {labels.get(rival, rival)}"
        tables.append(Table("response_differences", against, header, rows, [_PAIRED, *notes]))
    return tables


def state_tables(
    states: Sequence[StateScores], labels: Labels, notes: Sequence[str]
) -> list[Table]:
    """Return a table of the reasoners' state scores, and one of differences from the baseline."""
    keys = list(states[0].scores)
    header = ["", *(STATE_TITLES[key] for key in keys)]
    said = [
        "Emotion exact is the share of scores that match, and error their mean absolute error.",
        "Cosines are of all-MiniLM-L6-v2 embeddings. The constants are fitted on the train split.",
        *(
            f"{labels.get(s.reasoner, s.reasoner)}: {s.failed:,} of {s.turns:,} turns failed, "
            "and get the worst score."
            for s in states
            if s.failed
        ),
    ]
    rows = [
        [labels.get(s.reasoner, s.reasoner), *(cell(s.scores[key], 3) for key in keys)]
        for s in states
    ]
    tables = [
        Table("states", "Predicted states against the dataset's", header, rows, [*said, *notes])
    ]
    rows = [
        [labels.get(s.reasoner, s.reasoner), *(cell(s.differences[key], 3, True) for key in keys)]
        for s in states
        if s.differences
    ]
    if rows:
        tables.append(
            Table(
                "state_differences",
                "Differences from the constants",
                header,
                rows,
                [_PAIRED, *notes],
            )
        )
    return tables


def judge_tables(judged: JudgeRatings, labels: Labels, notes: Sequence[str] = ()) -> list[Table]:
    """Return a table of the judge's mean ratings, and one of differences from the first system."""
    columns, first = (*CRITERIA, AVERAGE), judged.systems[0]
    header = ["", *(column.capitalize() for column in columns)]
    names = [labels.get(system.system, system.system) for system in judged.systems]
    said = [f"Judge: {judged.judge}. From 1 to 3, by the majority of {judged.samples} samples."]
    said += [
        f"{name}: {s.failed:,} of {s.turns:,} turns are left out, having no rating. "
        f"Failed samples: {s.failed_samples:,}."
        for name, s in zip(names, judged.systems, strict=True)
        if s.failed or s.failed_samples
    ]
    said += [f"Samples that failed as {cause}: {n:,}." for cause, n in judged.errors.items()]
    own = list(zip(names, judged.systems, strict=True))
    rows = [[name, *(cell(s.ratings[c]) for c in columns)] for name, s in own]
    paired = [[name, *(cell(s.differences[c], 2, True) for c in columns)] for name, s in own[1:]]
    return [
        Table("ratings", f"G-Eval on {first.turns:,} turns", header, rows, [*said, *notes]),
        Table(
            "rating_differences", f"Differences from {names[0]}", header, paired, [_PAIRED, *notes]
        ),
    ]


def metric_notes(variants: Mapping[str, str], missing: Mapping[str, str]) -> list[str]:
    """Return notes that say how each metric was computed, and why any is missing."""
    return [
        *(f"{TITLES[name]}: {variant}." for name, variant in variants.items()),
        *(f"{TITLES[name]} is missing. {why}" for name, why in missing.items()),
    ]
