"""`infer eval support`: generating and scoring support responses with each source of knowledge.

The results correspond to Tables 4 to 7 and Figures 2 and 3 of the MENTOS paper.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

from guidelines.builtin import SUPPORT
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.metrics.rows import ResponseRow
from infer.metrics.scores import CONSTANT, ResponseScorer, with_constant
from infer.metrics.sentences import SentenceCosine
from infer.row_files import write_rows
from infer.session import Session, StageProgress, no_progress
from infer.sources import SourceSplit, read_split
from infer.support.cases import ChosenTurns, TurnChoice, opening_hash, select_cases
from infer.support.generator import System, answer_all, speaks_as_seeker, turn_columns
from infer.support.inference import state_columns
from infer.support.judge import JudgeSettings, rate
from infer.support.knowledge import ABLATIONS, NONE, Knowledge, KnowledgeSource, parse_source
from infer.support.methods import MENTOS
from infer.support.patterns import count_phrases, count_top_emotions
from infer.support.report import SupportEvaluation, SystemEntry, write_report
from infer.support.state_scores import StateScores, score_states
from schemas.dialogue import Example, Values
from schemas.errors import InputError
from schemas.hashing import digest


@dataclass(frozen=True)
class _StateResults:
    """The scores of the reasoners' predicted states, and counts of their strongest emotions."""

    scores: list[StateScores]
    top_emotions: dict[str, dict[str, int]]


def evaluate_support(
    dataset: str | Path,
    generators: Sequence[str],
    *,
    reasoners: Sequence[str] = (),
    knowledge: Sequence[str] = (),
    judge: JudgeSettings | None = None,
    metrics: Sequence[str] | None = None,
    vectors: str | Path | None = None,
    keep_long: bool = False,
    history: int | None = None,
    access: ModelAccess | None = None,
    guidelines: str | Path | None = None,
    progress: StageProgress = no_progress,
    **choice: Unpack[TurnChoice],
) -> SupportEvaluation:
    """Generate support replies with and without knowledge, and score them against the real ones.

    Every generator answers every turn with no knowledge, and with each source of knowledge. The
    report, its figures and the responses are saved in the run folder.

    Args:
        dataset: An exported dataset, a corpus file or a table of dialogues.
        generators: The models that write the replies.
        reasoners: Models that infer the supporter's states. Each adds MENTOS and its three
            ablations as sources of knowledge.
        knowledge: Further sources of knowledge, each written as for `respond`.
        judge: If given, the judge model that also rates the replies.
        metrics: Any of `bleu4`, `meteor`, `distinct3`, `c_w`, `c_s` and `greedy`. By default, all
            that can be computed on this machine.
        vectors: A text file of word vectors for `c_w` and `greedy`. By default GloVe 6B is
            downloaded.
        keep_long: Whether to keep a reply of over 30 words whole.
        history: The most earlier turns that a prompt shows, or None for all.
        access: The server, the cost cap, and the run folder that holds the cache and results.
        guidelines: A folder of guidelines and prompts to use in place of the built-in ones.
        progress: Called with the stage's name, the number of items done and the total.
        **choice: Which dialogues to read: `split` (by default `test`), `limit` (the first so many),
            and `speakers` and `columns`, which map a table's own names to tomkit's. `per_scenario`
            dialogues (by default 10, and 0 for all) are drawn with `seed` from each scenario of a
            corpus that has scenarios.
    """
    if not (generators := list(dict.fromkeys(generators))):
        raise InputError("Name a generator with --model.")
    sources = [KnowledgeSource(NONE), *map(parse_source, knowledge)]
    sources += [
        KnowledgeSource(MENTOS.name, r, s) for r in reasoners for s in (None, *ABLATIONS.values())
    ]
    sources = list(dict.fromkeys(sources))
    chosen = select_cases(dataset, **choice)
    session, rules = Session(access or ModelAccess(), progress), Guidelines(guidelines)
    known = Knowledge(session, chosen, history, rules)
    for source in sources:
        known.check(source, scored=True)
    for model in generators:
        session.access.check(model)
    if judge:
        session.access.check(judge.model, judge.base_url)
    scorer = ResponseScorer(metrics, vectors)

    systems = [s for model in generators for s in answer_all(known, model, sources, keep_long)]
    asked = [chosen.description, session.weights, [s.name for s in systems], history, keep_long]
    said = [[row["response"] for row in system.rows] for system in systems]
    how = [judge and vars(judge), metrics and list(metrics), str(vectors)]
    folder = session.access.run_dir / f"support-{digest([asked, said, how], 8)}"
    rows = with_constant({system.name: _rows(chosen, system) for system in systems})
    judged = None
    if judge:
        whole = [system.name for system in systems if not system.source.without]
        shown = {name: rows[name] for name in (*whole, CONSTANT)}
        judged = rate(session, shown, judge, rules, folder / "ratings.jsonl")
    session.access.end_dry_run()
    entries = [_save(folder, number, system) for number, system in enumerate(systems, 1)]
    progress("Scoring", 0, 1)
    training = partial(read_split, dataset, SUPPORT, choice | {"split": "train"})
    scores = scorer.score(
        rows, {system.name: _compared_with(system, systems) for system in systems}
    )
    reasoned = _evaluate_states(known, sources, training, scorer, folder)
    session.notes += scores.notes
    failed = sum(entry.failed for entry in entries)
    if judged:
        failed += sum(system.failed for system in judged.systems)
    result = SupportEvaluation(
        folder=folder,
        source=chosen.description,
        dialogues=len(chosen.dialogues),
        turns=len(chosen.cases),
        history=history,
        systems=entries,
        scores=scores.systems,
        variants=scores.variants,
        missing=scores.missing,
        states=reasoned.scores,
        judgement=judged,
        top_emotions=reasoned.top_emotions,
        phrases={s.name: count_phrases(row.response for row in rows[s.name]) for s in systems},
        failed=failed,
        skipped=chosen.skipped,
        **session.usage(),
    )
    write_report(result)
    return result


def _compared_with(system: System, systems: Sequence[System]) -> str:
    """Return the name of the system that this one's scores are compared with.

    An ablation is compared with its full method, and any other system with no knowledge.
    """
    own = [other for other in systems if other.generator == system.generator]
    whole = (
        KnowledgeSource(system.source.kind, system.source.origin) if system.source.without else None
    )
    return next((other for other in own if other.source == whole), own[0]).name


def _rows(chosen: ChosenTurns, system: System) -> list[ResponseRow]:
    return [
        ResponseRow(
            c.dialogue.id, str(c.context.turn), row["response"], c.reference or "", c.context.said
        )
        for c, row in zip(chosen.cases, system.rows, strict=True)
    ]


def _save(folder: Path, number: int, system: System) -> SystemEntry:
    """Write a system's responses to a file, and return its entry for the report."""
    slug = re.sub(r"\W+", "-", system.source.title.casefold())
    path = folder / "responses" / f"{number}-{slug}.jsonl"
    write_rows(path, system.rows)
    errors = [row["error"] for row in system.rows if row["error"]]
    return SystemEntry(
        system.name,
        system.source.title,
        system.source.without,
        system.rows[0]["generator"],
        system.rows[0]["reasoner"],
        path,
        sum(row["cut"] for row in system.rows),
        len(errors),
        errors[0] if errors else None,
        sum(speaks_as_seeker(row["response"]) for row in system.rows),
    )


def _evaluate_states(
    known: Knowledge,
    sources: Sequence[KnowledgeSource],
    training: Callable[[], SourceSplit],
    scorer: ResponseScorer,
    folder: Path,
) -> _StateResults:
    """Save each MENTOS reasoner's predicted states, and score them against the dataset's labels."""
    cases, session = known.selection.cases, known.session
    states = {session.weights[s.origin]: known.states(s) for s in sources if s.kind == MENTOS.name}
    for number, (reasoner, own) in enumerate(states.items(), 1):
        rows = (
            turn_columns(case) | state_columns(one) | {"reasoner": reasoner}
            for case, one in zip(cases, own, strict=True)
        )
        write_rows(folder / f"states-{number}.jsonl", rows)
    top = {name: count_top_emotions(own) for name, own in states.items()}
    if not states or not any(case.gold for case in cases):
        return _StateResults([], top)
    if not (labels := _training_labels(training().examples, known.selection)):
        session.note("There are no training labels apart from these, so no constants are fitted.")
    embedder = scorer.metrics.get("c_s")
    if not isinstance(embedder, SentenceCosine):
        embedder = None
        session.note("Belief and Intent are scored only with the metric c_s.")
    top["The dataset's labels"] = count_top_emotions([case.gold for case in cases])
    return _StateResults(score_states(cases, states, labels, embedder), top)


def _training_labels(examples: Sequence[Example], scored: ChosenTurns) -> list[Values]:
    """Return the training dialogues' labels, except those of dialogues that are being scored."""
    barred = set(map(opening_hash, scored.dialogues))
    kept = (example for example in examples if opening_hash(example.dialogue) not in barred)
    return [values for example in kept for values in example.track.values()]
