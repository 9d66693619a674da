"""`infer eval persuasion`: scoring the persuasion methods and baselines on labelled dialogues.

The results correspond to Tables V and IX of the TTBYS paper.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations
from pathlib import Path
from statistics import mean
from typing import Any, Unpack

from annotate.llm.connect import BUILTIN
from annotate.llm.workers import run_blocking
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.persuasion.asker import asking, temperature_for
from infer.persuasion.belief_scores import BeliefScores, score_beliefs
from infer.persuasion.evaluation_report import evaluation_tables
from infer.persuasion.experiment import Experiment, load_experiment
from infer.persuasion.methods import METHODS, choose_methods
from infer.persuasion.predictions import Prediction, Stopwatch
from infer.persuasion.reasoner import Reasoner
from infer.persuasion.retrieval import Embedder
from infer.persuasion.scores import Score, TurnScorer
from infer.persuasion.settings import Settings
from infer.persuasion.situations import Gold, read_source
from infer.row_files import check_out, write_result, write_rows
from infer.session import StageProgress, Usage, no_progress
from infer.sources import DialogueChoice
from schemas.errors import Notice
from schemas.estimates import LEAD, SHARE
from schemas.results import short_repr

Runs = list[list[Prediction]]
"""One method's predictions: for each repeated run, a prediction for each turn."""


@dataclass
class Evaluation:
    """The scores of persuasion methods on a dataset, with their differences and failures.

    `methods` holds every method's scores. `desire`, `strategy` and `belief` repeat those of
    `method`, the first that was asked for.
    """

    method: str
    model: str | None
    dataset: str
    dialogues: int
    turns: int
    settings: dict[str, Any]
    desire: dict[str, Any] = field(default_factory=dict)
    strategy: dict[str, Any] = field(default_factory=dict)
    belief: dict[str, Any] = field(default_factory=dict)
    methods: dict[str, dict[str, Any]] = field(default_factory=dict)
    differences: list[dict[str, Any]] = field(default_factory=list)
    """For each pair of methods, the first one's scores minus the second's, with paired
    intervals.
    """
    failed: int = 0
    failures: list[dict[str, Any]] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    skipped: list[Notice] = field(default_factory=list)
    folder: str = ""

    __repr__ = short_repr


def evaluate_persuasion(
    dataset: str | Path,
    experience: str | Path,
    *,
    model: str = BUILTIN,
    methods: str | Iterable[str] = (),
    runs: int = 1,
    temperature: float | None = None,
    judge: str | None = None,
    judge_base_url: str | None = None,
    settings: Settings | None = None,
    access: ModelAccess | None = None,
    guidelines: str | Path | None = None,
    out: str | Path | None = None,
    progress: StageProgress = no_progress,
    **choice: Unpack[DialogueChoice],
) -> Evaluation:
    """Score methods that predict the desire, belief and next strategy in persuasion dialogues.

    The `majority` baseline is always scored too. The result, its tables and every row are saved in
    the run folder. Calling it again resumes from the cached replies.

    Args:
        dataset: An exported dataset, or a corpus file with labels.
        experience: The folder of an experience base, as `exports experience` writes it.
        model: The language model: `hf:ID`, a server's model, or `builtin` for none.
        methods: The methods to score, such as `ttbys`, `fused`, `zero-shot` or `all`. By default it
            is `ttbys`, or `fitted` if there is no model.
        runs: How many times to repeat each method that uses the model. Scores are averaged.
        temperature: The sampling temperature. By default it is 0, or 0.9 with several runs.
        judge: The model that scores the predicted beliefs. Without one, they are scored by the
            cosine of their embeddings.
        judge_base_url: The judge's server, if it is not the main one.
        settings: The methods' weights, and how experiences are retrieved.
        access: The server, the cost cap, and the run folder that holds the cache and results.
        guidelines: A folder of guidelines and prompts to use in place of the built-in ones.
        out: A JSON Lines file that also gets the rows of the methods that were asked for.
        progress: Called with the name of each stage, the number of items done and the total.
        **choice: Which dialogues to read: `split` (by default `test`), `limit` (the first so many),
            and `speakers` and `columns`, which map a table's own names to tomkit's.
    """
    settings, access = settings or Settings(), access or ModelAccess()
    texts = Guidelines(guidelines)
    asked, used_temperature = (
        choose_methods(methods, model != BUILTIN),
        temperature_for(runs, temperature),
    )
    names = list(dict.fromkeys([*asked, "majority"]))
    if not any(METHODS[name].uses_model for name in names) and settings.summaries != "model":
        model = BUILTIN
    if out:
        check_out(Path(out), dataset, experience)
    experiment = load_experiment(read_source(dataset, **choice), experience)
    experiment.declare(access)
    result = Evaluation(
        names[0],
        None if model == BUILTIN else model,
        experiment.description,
        experiment.dialogues,
        len(experiment.situations),
        asdict(settings)
        | {"runs": runs, "temperature": used_temperature, "experience": str(experience)},
        skipped=experiment.skipped,
    )
    embedder = Embedder(settings.embedder, access.run_dir)
    made: dict[str, Runs] = {name: [] for name in names}
    watches = {name: Stopwatch() for name in names}

    async def work() -> BeliefScores:
        async with asking(model, access, texts, result.usage, used_temperature) as asker:
            alone = Reasoner(experiment.base, settings, embedder, None, progress)
            helped = replace(alone, asker=asker)
            for name in names:
                uses = asker and (METHODS[name].uses_model or settings.summaries == "model")
                reasoner = helped if uses else alone
                reasoner.stopwatch = watches[name]
                embedder.forget()
                for run in range(runs if uses else 1):
                    reasoner.asker = replace(asker, run=run) if asker and uses else None
                    made[name].append(await METHODS[name].predict(reasoner, experiment.situations))
        result.usage.notes += dict.fromkeys(alone.notes)
        pairs = (
            (gold.belief, one.belief)
            for run in (run for runs in made.values() for run in runs)
            for gold, one in zip(experiment.golds, run, strict=True)
        )
        return await score_beliefs(
            pairs, embedder, judge, judge_base_url, access, texts, result.usage, progress
        )

    if judge is not None:
        access.check(judge, judge_base_url)
    beliefs = run_blocking(work())
    access.end_dry_run()
    rows = _rows(made, experiment.golds, beliefs)
    _fill_scores(result, experiment, made, beliefs, watches, rows)
    folder = experiment.folder(access, "persuasion", [model, names, result.settings, judge], texts)
    result.folder = str(folder)
    write_rows(folder / "rows.jsonl", rows)
    write_result(folder, asdict(result), evaluation_tables(asdict(result)))
    if out:
        write_rows(Path(out), [row for row in rows if row["method"] in asked])
    return result


def _rows(
    made: Mapping[str, Runs], golds: Sequence[Gold], beliefs: BeliefScores
) -> list[dict[str, Any]]:
    """Return an output row for each method, run and turn, with its prediction and gold labels."""
    return [
        one.row()
        | {
            "method": name,
            "run": number,
            "gold": asdict(gold),
            "belief_score": beliefs.of((gold.belief, one.belief)),
            "failure": one.failure or beliefs.failures.get((gold.belief, one.belief)),
        }
        for name, runs in made.items()
        for number, run in enumerate(runs, 1)
        for gold, one in zip(golds, run, strict=True)
    ]


def scores_of(
    scorer: TurnScorer, runs: Runs, golds: Sequence[Gold], beliefs: BeliefScores
) -> dict[str, Score]:
    """Return one method's accuracy and macro-F1 for desire and strategy, and its belief score."""
    scores = {}
    for step in ("desire", "strategy"):
        said = [[getattr(one, step) for one in run] for run in runs]
        scores[f"{step}_accuracy"] = scorer.accuracy(step, said)
        scores[f"{step}_macro_f1"] = scorer.macro_f1(step, said)
    scores["belief"] = scorer.mean(
        [
            [beliefs.of((g.belief, p.belief)) for g, p in zip(golds, run, strict=True)]
            for run in runs
        ],
        SHARE if beliefs.measure == "judge" else LEAD,
    )
    return scores


def _fill_scores(
    result: Evaluation,
    experiment: Experiment,
    made: Mapping[str, Runs],
    beliefs: BeliefScores,
    watches: Mapping[str, Stopwatch],
    rows: Sequence[dict[str, Any]],
) -> None:
    """Fill in the result with each method's scores, timings and failures, and their differences."""
    scorer = experiment.scorer()
    scores = {n: scores_of(scorer, runs, experiment.golds, beliefs) for n, runs in made.items()}
    result.failures = [
        {key: row[key] for key in ("method", "run", "dialogue_id", "turn")} | row["failure"]
        for row in rows
        if row["failure"]
    ]
    result.failed = len(result.failures)
    for name, own in scores.items():
        turns = [one for run in made[name] for one in run]
        failures = [failure for failure in result.failures if failure["method"] == name]
        entry: dict[str, Any] = {"runs": len(made[name]), "failed": len(failures)}
        for step in ("desire", "strategy"):
            accuracy, macro = own[f"{step}_accuracy"], own[f"{step}_macro_f1"]
            entry[step] = {
                "accuracy": accuracy.value,
                "ci95": accuracy.ci95,
                "sd": accuracy.sd,
                "majority_baseline": scores["majority"][f"{step}_accuracy"].value,
                "macro_f1": macro.value,
                "macro_f1_ci95": macro.ci95,
                "macro_f1_majority_baseline": scores["majority"][f"{step}_macro_f1"].value,
                "turns": scorer.turns(step),
            } | _describe_probabilities(step, turns)
        entry["belief"] = {
            "measure": beliefs.measure,
            "by": beliefs.by,
            "score": own["belief"].value,
            "ci95": own["belief"].ci95,
            "sd": own["belief"].sd,
            "majority_baseline": scores["majority"]["belief"].value,
            "turns": scorer.turns("belief"),
            "judge_failed": sum(failure["step"] == "judge" for failure in failures),
        }
        entry["seconds"] = {stage: dict(spent) for stage, spent in watches[name].stages.items()}
        result.methods[name] = entry
    first = result.methods[result.method]
    result.desire, result.strategy, result.belief = (
        first[step] for step in ("desire", "strategy", "belief")
    )
    for one, other in combinations(scores, 2):
        gaps = {measure: score - scores[other][measure] for measure, score in scores[one].items()}
        result.differences.append(
            {"first": one, "second": other}
            | {measure: {"value": gap.value, "ci95": gap.ci95} for measure, gap in gaps.items()}
        )


def _describe_probabilities(step: str, turns: Sequence[Prediction]) -> dict[str, Any]:
    """Describe how a step's probabilities were made, for the result of an evaluation.

    It gives their sources, the mean share that fell on the answer letters, and the first run's
    weights.
    """
    known = [one.evidence.get(step, {}) for one in turns]
    weighed = [evidence for evidence in known if "source" in evidence]
    return {
        "sources": sorted({evidence["source"] for evidence in weighed}),
        "coverage": round(mean(e["coverage"] for e in weighed), 4) if weighed else None,
        "weights": next((e["weights"] for e in known if "weights" in e), None),
    }
