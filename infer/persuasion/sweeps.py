"""`infer sweep`: scoring the TTBYS method while one setting at a time is varied.

The results correspond to Figures 5 and 6 and Tables VI and VII of its paper.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from annotate.llm.connect import BUILTIN
from annotate.llm.workers import run_blocking
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.persuasion.asker import asking, temperature_for
from infer.persuasion.belief_scores import BeliefScores, Pair, score_beliefs
from infer.persuasion.evaluation import Runs, scores_of
from infer.persuasion.experiment import Experiment, load_experiment
from infer.persuasion.labels import blend, likeliest
from infer.persuasion.methods import METHODS
from infer.persuasion.reasoner import Reasoner
from infer.persuasion.retrieval import Embedder
from infer.persuasion.scores import Score, TurnScorer
from infer.persuasion.settings import Settings
from infer.persuasion.situations import read_source
from infer.persuasion.sweep_report import plot_sweeps, sweep_tables
from infer.row_files import write_result
from infer.session import StageProgress, Usage, no_progress
from infer.sources import DialogueChoice
from schemas.errors import InputError, Notice
from schemas.estimates import average
from schemas.results import short_repr

SWEEPS = ("alpha", "beta", "size", "summaries")
BLENDS = {"alpha": "desire", "beta": "strategy"}
"""The step that each of the weights alpha and beta applies to."""
WEIGHTS = [tenth / 10 for tenth in range(11)]
_SHOWN = ("desire_accuracy", "strategy_accuracy", "belief")


@dataclass
class Sweeps:
    """The result of `sweep_persuasion`: the scores for each value of each setting that
    was varied.
    """

    method: str
    model: str | None
    dataset: str
    settings: dict[str, Any]
    sweeps: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """For each setting that was varied, a row of scores for each of its values.

    A row's `held_out` score is cross-validated on the experience base.
    """
    chosen: dict[str, Any] = field(default_factory=dict)
    """The best value of each setting, by cross-validation on the base and not by the test split."""
    majority: dict[str, Any] = field(default_factory=dict)
    belief: dict[str, str | None] = field(default_factory=dict)
    failed: int = 0
    failures: list[dict[str, Any]] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    skipped: list[Notice] = field(default_factory=list)
    folder: str = ""
    plots: list[str] = field(default_factory=list)

    __repr__ = short_repr


def sweep_persuasion(
    dataset: str | Path,
    experience: str | Path,
    *,
    over: str | Iterable[str] = (),
    model: str = BUILTIN,
    runs: int = 1,
    temperature: float | None = None,
    judge: str | None = None,
    judge_base_url: str | None = None,
    settings: Settings | None = None,
    access: ModelAccess | None = None,
    guidelines: str | Path | None = None,
    progress: StageProgress = no_progress,
    **choice: Unpack[DialogueChoice],
) -> Sweeps:
    """Score the TTBYS method while varying one setting at a time, and choose the best values.

    Values are chosen by cross-validation on the experience base, never on the test split. Without a
    model, the `retrieval` method is scored instead. Cached replies are shared with
    `evaluate_persuasion`.

    Args:
        dataset: An exported dataset, or a corpus file with labels.
        experience: The folder of an experience base, as `exports experience` writes it.
        over: The settings to vary: `alpha`, `beta`, `size` (of the base) or `summaries`. By
            default, all that apply.
        model: The language model: `hf:ID`, a server's model, or `builtin` for none.
        runs: How many times to repeat each method that uses the model. Scores are averaged.
        temperature: The sampling temperature. By default it is 0, or 0.9 with several runs.
        judge: The model that scores the predicted beliefs. Without one, they are scored by the
            cosine of their embeddings.
        judge_base_url: The judge's server, if it is not the main one.
        settings: The values of the settings while they are not being varied.
        access: The server, the cost cap, and the run folder that holds the cache and results.
        guidelines: A folder of guidelines and prompts to use in place of the built-in ones.
        progress: Called with the name of each stage, the number of items done and the total.
        **choice: Which dialogues to read: `split` (by default `test`), `limit` (the first so many),
            and `speakers` and `columns`, which map a table's own names to tomkit's.
    """
    settings, access = settings or Settings(), access or ModelAccess()
    texts = Guidelines(guidelines)
    wanted, used_temperature = (
        _choose_settings(over, model != BUILTIN),
        temperature_for(runs, temperature),
    )
    test = load_experiment(read_source(dataset, **choice), experience)
    test.declare(access)
    tuning, has_model = test.base.sample(settings.tuning), model != BUILTIN
    made = _Runs(test, Experiment(test.base, tuning.situations, tuning.golds, "", []))
    used = asdict(settings) | {
        "runs": runs,
        "temperature": used_temperature,
        "experience": str(experience),
    }
    used["held_out_turns"] = len(tuning.situations)
    method = "ttbys" if has_model else "retrieval"
    result = Sweeps(method, model if has_model else None, test.description, used)
    embedder, usage = Embedder(settings.embedder, access.run_dir), result.usage

    async def work() -> None:
        async with asking(model, access, texts, usage, used_temperature) as asker:
            full = Reasoner(test.base, settings, embedder, asker, progress)
            await made.predict(full, method, wanted, runs)
        usage.notes += dict.fromkeys(full.notes)
        if set(wanted) - BLENDS.keys():
            made.beliefs = await score_beliefs(
                made.belief_pairs(), embedder, judge, judge_base_url, access, texts, usage, progress
            )

    if judge is not None:
        access.check(judge, judge_base_url)
    run_blocking(work())
    access.end_dry_run()
    for setting in wanted:
        result.sweeps[setting] = rows = made.rows(setting, settings.summaries, has_model)
        if setting != "size":
            best = max(rows, key=lambda row: row["held_out"]["value"] or 0)
            result.chosen[setting] = best["value"]
    result.majority, result.skipped = made.on_test(made.constant), test.skipped
    result.belief = {"measure": made.beliefs.measure, "by": made.beliefs.by}
    result.failures = made.failures()
    result.failed = len(result.failures)
    _save(result, test.folder(access, "sweep", [model, wanted, used, judge], texts))
    return result


@dataclass
class _Runs:
    """The predictions that a sweep is scored from, for each size of base and kind of summary."""

    test: Experiment
    held: Experiment
    """The experience base's own turns on which settings are chosen.

    Each is predicted without its own cross-validation fold.
    """
    tested: dict[tuple[int, str], Runs] = field(default_factory=dict)
    held_out: dict[str, Runs] = field(default_factory=dict)
    constant: Runs = field(default_factory=list)
    beliefs: BeliefScores = field(default_factory=lambda: BeliefScores(None, None))

    @property
    def sizes(self) -> list[int]:
        """The sizes of base to try, in dialogues: a quarter, a half, three quarters and
        all of it.
        """
        whole = len(self.test.base.dialogue_ids)
        return sorted({max(1, round(whole * quarter / 4)) for quarter in range(1, 5)})

    async def predict(self, full: Reasoner, method: str, wanted: list[str], runs: int) -> None:
        whole, usual = self.sizes[-1], full.settings.summaries
        variants = [(whole, usual)]
        if "size" in wanted:
            variants += [(size, usual) for size in self.sizes]
        if "summaries" in wanted:
            variants += [(whole, kind) for kind in _summary_variants(usual)]
        self.constant.append(await METHODS["majority"].predict(full, self.test.situations))
        for size, kind in dict.fromkeys(variants):
            settings = replace(full.settings, summaries=kind)
            reasoner = replace(full, base=full.base.sample(size), settings=settings)
            for run in range(runs if full.asker else 1):
                reasoner.asker = full.asker and replace(full.asker, run=run)
                made = await METHODS[method].predict(reasoner, self.test.situations)
                self.tested.setdefault((size, kind), []).append(made)
                if size == whole and wanted != ["size"]:
                    made = await METHODS[method].predict(reasoner, self.held.situations)
                    self.held_out.setdefault(kind, []).append(made)

    def belief_pairs(self) -> Iterator[Pair]:
        for run in chain(self.constant, *self.tested.values()):
            yield from ((g.belief, p.belief) for g, p in zip(self.test.golds, run, strict=True))

    def failures(self) -> list[dict[str, Any]]:
        return [
            {"dialogue_id": one.situation.dialogue.id, "turn": one.situation.turn} | one.failure
            for run in chain(*self.tested.values(), *self.held_out.values())
            for one in run
            if one.failure
        ] + list(self.beliefs.failures.values())

    def on_test(self, made: Runs) -> dict[str, Any]:
        scores = scores_of(self.test.scorer(), made, self.test.golds, self.beliefs)
        return {measure: _entry(scores[measure]) for measure in _SHOWN}

    def rows(self, setting: str, usual: str, has_model: bool) -> list[dict[str, Any]]:
        """Return a row of scores for each value of one setting."""
        scorer, held, whole = self.test.scorer(), self.held.scorer(), self.sizes[-1]
        if setting in BLENDS:
            tested = _accuracy_by_weight(scorer, self.tested[whole, usual], BLENDS[setting])
            held_out = _accuracy_by_weight(held, self.held_out[usual], BLENDS[setting])
            rows = zip(WEIGHTS, tested, held_out, strict=True)
            return [{"value": weight, "test": t, "held_out": h} for weight, t, h in rows]
        if setting == "size":
            by_size = []
            for size in self.sizes:
                made = self.tested[size, usual]
                row = {"value": size, "experiences": len(self.test.base.sample(size).rows)}
                curves = {}
                if has_model:
                    curves = {
                        name: _accuracy_by_weight(scorer, made, step)
                        for name, step in BLENDS.items()
                    }
                by_size.append(row | self.on_test(made) | curves)
            return by_size
        return [
            {"value": kind, "held_out": _entry(_mean_accuracy(held, self.held_out[kind]))}
            | self.on_test(self.tested[whole, kind])
            for kind in _summary_variants(usual)
        ]


def _summary_variants(summaries: str) -> tuple[str, str]:
    """Return the two values of the `summaries` setting to compare: with summaries, and without."""
    return "base" if summaries == "none" else summaries, "none"


def _choose_settings(over: str | Iterable[str], has_model: bool) -> list[str]:
    """Return the settings to vary: those that the user typed, or else all that apply."""
    typed = ",".join([over] if isinstance(over, str) else over).casefold().replace(",", " ").split()
    for name in typed:
        if name not in SWEEPS:
            raise InputError(f"There is no sweep {name!r}. Choose from {', '.join(SWEEPS)}.")
        if name in BLENDS and not has_model:
            raise InputError(f"{name} is the weight of a language model. Name one with --model.")
    return [s for s in SWEEPS if s in typed or (not typed and (has_model or s not in BLENDS))]


def _accuracy_by_weight(scorer: TurnScorer, made: Runs, step: str) -> list[dict[str, Any]]:
    """Return a step's accuracy at each weight of the model from 0 to 1.

    The recorded probabilities are blended anew, so no model is asked and earlier steps stay as they
    were.
    """

    def label(one: Any, weight: float) -> Any:
        if getattr(one, step) is None:
            return None
        return likeliest(blend(one.parts[step], {"model": weight, "experiences": 1 - weight}))

    return [
        _entry(scorer.accuracy(step, [[label(one, weight) for one in run] for run in made]))
        for weight in WEIGHTS
    ]


def _mean_accuracy(scorer: TurnScorer, made: Runs) -> Score:
    """Return the mean of the desire accuracy and the strategy accuracy of these predictions."""
    desire, strategy = (
        scorer.accuracy(step, [[getattr(one, step) for one in run] for run in made])
        for step in BLENDS.values()
    )
    return Score([average(pair) for pair in zip(desire.runs, strategy.runs, strict=True)])


def _entry(score: Score) -> dict[str, Any]:
    return {"value": score.value, "ci95": score.ci95, "sd": score.sd}


def _save(result: Sweeps, folder: Path) -> None:
    result.folder = str(folder)
    result.plots = [str(path) for path in plot_sweeps(asdict(result), folder)]
    write_result(folder, asdict(result), sweep_tables(asdict(result)))
