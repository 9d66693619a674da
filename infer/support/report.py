"""The result of `infer eval support`, as tables, figures and files."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from annotate.output.phrases import counted
from annotate.output.tables import Table, markdown_text, to_markdown
from annotate.privacy.permissions import create_private
from infer.metrics.scores import CONSTANT, CONSTANT_REPLY, TITLES, SystemScores
from infer.row_files import write_json
from infer.session import Usage
from infer.support.generator import MAX_WORDS
from infer.support.judge import JudgeRatings
from infer.support.score_tables import judge_tables, metric_notes, score_tables, state_tables
from infer.support.state_scores import StateScores
from schemas.errors import Notice
from schemas.results import short_repr

REPORT = "report.md"


@dataclass(frozen=True)
class SystemEntry:
    """The report's description of one system, which is a generator with one source of knowledge."""

    system: str
    knowledge: str
    without: str | None
    generator: str
    reasoner: str | None
    """The reasoner model's name, with the version of its weights if known, or None if it
    has none.
    """
    file: Path
    cut: int
    """The number of responses that were shortened for having more than 30 words."""
    failed: int
    first_error: str | None
    as_seeker: int = 0
    """The number of responses that start with "Seeker:", and so speak for the wrong person."""


@dataclass
class SupportEvaluation(Usage):
    """The result of `evaluate_support`: the scores of responses and states, and any ratings."""

    folder: Path
    source: str
    dialogues: int
    turns: int
    history: int | None
    systems: list[SystemEntry]
    scores: list[SystemScores]
    variants: dict[str, str]
    missing: dict[str, str]
    states: list[StateScores]
    judgement: JudgeRatings | None
    top_emotions: dict[str, dict[str, int]]
    phrases: dict[str, dict[str, int]]
    failed: int
    skipped: list[Notice]

    __repr__ = short_repr


class _Legend:
    """Short marks, such as G1 and R1, for the generators and reasoners in a report's tables.

    A table's notes say which model each mark stands for.
    """

    def __init__(self, entries: Sequence[SystemEntry]) -> None:
        self.generators = _marks("G", [entry.generator for entry in entries])
        self.reasoners = _marks("R", [entry.reasoner for entry in entries if entry.reasoner])
        self.labels = {
            e.system: f"{e.knowledge} ({self.reasoners[e.reasoner]})" if e.reasoner else e.knowledge
            for e in entries
        }
        self.full_labels = dict(self.labels)
        if len(self.generators) > 1:
            self.full_labels = {
                e.system: f"{self.generators[e.generator]}: {self.labels[e.system]}"
                for e in entries
            }

    def notes(self, entries: Sequence[SystemEntry]) -> list[str]:
        used = {entry.reasoner for entry in entries}
        generators = {e.generator for e in entries}
        return [
            *(f"Generator {m}: {w}" for w, m in self.generators.items() if w in generators),
            *(f"{m}: {w}" for w, m in self.reasoners.items() if w in used),
        ]


def heading(result: SupportEvaluation) -> str:
    """Return the report's opening sentences, which say which turns were scored."""
    shown = "" if result.history is None else f" Earlier turns in a prompt: {result.history}."
    return (
        f"{result.source}: {counted(result.turns, 'turn')} in "
        f"{counted(result.dialogues, 'dialogue')}.{shown} "
        "Brackets hold 95% intervals, from a jackknife by dialogue."
    )


def tables(result: SupportEvaluation) -> list[Table]:
    """Return the report's tables of response scores, ablations, ratings and predicted states."""
    legend, scores = _Legend(result.systems), {s.system: s for s in result.scores}
    made: list[Table] = []

    def add(title: str, entries: Sequence[SystemEntry], *more: str) -> None:
        systems = [scores[name] for name in (*(entry.system for entry in entries), *more)]
        made.extend(score_tables(title, systems, legend.labels, legend.notes(entries)))

    for generator, mark in legend.generators.items():
        own = [entry for entry in result.systems if entry.generator == generator]
        wholes = {entry.system: entry for entry in own if entry.reasoner and not entry.without}
        main = [e for e in own if scores[e.system].against not in wholes]
        add(f"Responses of {mark}, times 100", main, CONSTANT)
        for whole in wholes.values():
            if ablated := [e for e in own if scores[e.system].against == whole.system]:
                add(f"Ablations of {legend.labels[whole.system]}, with {mark}", [whole, *ablated])
    if result.judgement:
        judged = [entry for entry in result.systems if not entry.without]
        made += judge_tables(result.judgement, legend.full_labels, legend.notes(judged))
    if result.states:
        named = {s.reasoner for s in result.states}
        notes = [f"{mark}: {w}" for w, mark in legend.reasoners.items() if w in named]
        made += state_tables(result.states, legend.reasoners, notes)
    return made


def closing_notes(result: SupportEvaluation) -> list[str]:
    """Return the report's closing notes, on the metrics and on cut or failed responses."""
    labels = _Legend(result.systems).full_labels
    cut = [f"{labels[e.system]} {e.cut:,}" for e in result.systems if e.cut]
    astray = [f"{labels[e.system]} {e.as_seeker:,}" for e in result.systems if e.as_seeker]
    notes = metric_notes(result.variants, result.missing)
    notes.append(f'{CONSTANT}: "{CONSTANT_REPLY}"')
    if cut:
        notes.append(f"Responses cut to {MAX_WORDS} words: {'; '.join(cut)}.")
    if astray:
        notes.append(f"Written as the seeker, and still scored: {'; '.join(astray)}.")
    for entry in result.systems:
        if entry.failed:
            notes.append(f"{labels[entry.system]}, first failure: {entry.first_error}")
    return notes + result.notes


def write_report(result: SupportEvaluation) -> None:
    """Write the Markdown report, its figures and results.json into the result's folder."""
    write_json(result.folder / "results.json", asdict(result))
    parts = [
        "# Support responses",
        markdown_text(heading(result)),
        *map(to_markdown, tables(result)),
    ]
    parts += ["## Figures", *(f"![{title}]({file})" for title, file in _figures(result))]
    parts += ["## Notes", "\n".join(f"- {markdown_text(note)}" for note in closing_notes(result))]
    create_private(result.folder / REPORT)
    (result.folder / REPORT).write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _figures(result: SupportEvaluation) -> list[tuple[str, str]]:
    from infer.support.figures import plot_patterns, plot_radars

    legend, scores = _Legend(result.systems), {s.system: s.scores for s in result.scores}
    weights = "\n".join(legend.notes(result.systems))
    emotions = {legend.reasoners.get(k, k): counts for k, counts in result.top_emotions.items()}
    shown = [entry for entry in result.systems if entry.without in (None, "emotion")]
    phrases = {legend.full_labels[e.system]: result.phrases[e.system] for e in shown}
    plot_patterns(result.folder / "patterns.png", emotions, phrases, result.turns, weights)
    figures = [("Strongest mixed emotions and stock phrases", "patterns.png")]
    panels = {
        f"Generator {mark}": {
            legend.labels[e.system]: {TITLES[m]: s.value or 0 for m, s in scores[e.system].items()}
            for e in result.systems
            if e.generator == generator and not e.without
        }
        for generator, mark in legend.generators.items()
    }
    if len(result.variants) >= 3 and min(map(len, panels.values())) >= 2:
        plot_radars(result.folder / "radar.png", panels, weights)
        figures.append(("Each source of knowledge on each metric", "radar.png"))
    return figures


def _marks(letter: str, weights: Sequence[str]) -> dict[str, str]:
    return {one: f"{letter}{number}" for number, one in enumerate(dict.fromkeys(weights), 1)}
