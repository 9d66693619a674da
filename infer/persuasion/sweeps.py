"""`infer sweep`: TTBYS under other settings (the paper's Figures 5 and 6, Tables VI and VII)."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from annotate.atomic import replacing
from annotate.llm.connect import BUILTIN
from annotate.llm.workers import run_blocking
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.persuasion.belief_scores import BeliefScores, check_judge, score_beliefs
from infer.persuasion.evaluation import Runs, scores_of
from infer.persuasion.experiment import Experiment, load_experiment
from infer.persuasion.labels import blend, likeliest
from infer.persuasion.methods import METHODS
from infer.persuasion.reasoner import Progress, Reasoner
from infer.persuasion.retrieval import Embedder
from infer.persuasion.scoring import Score, Scorer
from infer.persuasion.session import Usage, asking, temperature_for
from infer.persuasion.settings import Settings
from infer.persuasion.situations import Situation
from infer.persuasion.sweep_report import plot_sweeps, sweep_tables
from infer.persuasion.tables import markdown
from schemas.errors import InputError, Notice

SWEEPS = ("alpha", "beta", "size", "summaries")
BLENDS = {"alpha": "desire", "beta": "strategy"}
WEIGHTS = [tenth / 10 for tenth in range(11)]
_SHOWN = ("desire_accuracy", "strategy_accuracy", "belief")


@dataclass
class Sweeps:
    method: str
    model: str | None
    dataset: str
    settings: dict[str, Any]
    sweeps: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """One row for each value of a setting. `held_out` is cross-validated on the base."""
    chosen: dict[str, Any] = field(default_factory=dict)
    """The best values by `held_out`. The test split has no say."""
    majority: dict[str, Any] = field(default_factory=dict)
    belief: dict[str, str | None] = field(default_factory=dict)
    failed: int = 0
    failures: list[dict[str, Any]] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    skipped: list[Notice] = field(default_factory=list)
    folder: str = ""
    plots: list[str] = field(default_factory=list)


def sweep_persuasion(
    dataset: str | Path,
    experience: str | Path,
    *,
    over: str | Iterable[str] = (),
    model: str = BUILTIN,
    split: str | None = None,
    limit: int | None = None,
    runs: int = 1,
    temperature: float | None = None,
    judge: str | None = None,
    judge_base_url: str | None = None,
    settings: Settings | None = None,
    access: ModelAccess | None = None,
    guidelines: str | Path | None = None,
    progress: Progress = lambda done, total: None,
) -> Sweeps:
    """Vary one setting at a time, by default each in turn. Without a model, of `retrieval`.

    Replies are shared with `evaluate_persuasion` through the cache.
    """
    settings, access, texts = (
        settings or Settings(),
        access or ModelAccess(),
        Guidelines(guidelines),
    )
    wanted, heat = _choose(over, model != BUILTIN), temperature_for(runs, temperature)
    test = load_experiment(dataset, experience, split, limit)
    base, name = test.base, "retrieval" if model == BUILTIN else "ttbys"
    tuning = base.sample(settings.tuning)
    held = Experiment(base, tuning.situations, tuning.golds, "", [])
    whole = len(base.dialogue_ids)
    sizes = sorted({max(1, round(whole * quarter / 4)) for quarter in range(1, 5)})
    with_summaries = "base" if settings.summaries == "none" else settings.summaries
    variants = dict.fromkeys(
        [(whole, settings.summaries)]
        + [(size, settings.summaries) for size in sizes if "size" in wanted]
        + [(whole, kind) for kind in (with_summaries, "none") if "summaries" in wanted]
    )
    used = asdict(settings) | {"runs": runs, "temperature": heat, "experience": str(experience)}
    used["held_out_turns"] = len(held.situations)
    result = Sweeps(name, None if model == BUILTIN else model, test.description, used)
    embedder = Embedder(settings.embedder, access.run_dir)
    tested: dict[tuple[int, str], Runs] = {}
    held_out: dict[str, Runs] = {}
    constant: Runs = []

    async def repeat(reasoner: Reasoner, turns: Sequence[Situation]) -> Runs:
        made = []
        for run in range(runs if reasoner.asker else 1):
            reasoner.asker = reasoner.asker and replace(reasoner.asker, run=run)
            made.append(await METHODS[name].predict(reasoner, turns))
        return made

    async def work() -> BeliefScores:
        await check_judge(judge, judge_base_url, access)
        async with asking(model, access, texts, result.usage, heat) as asker:
            full = Reasoner(base, settings, embedder, asker, progress)
            constant.append(await METHODS["majority"].predict(full, test.situations))
            for size, kind in variants:
                changed = replace(settings, summaries=kind)
                reasoner = replace(full, base=base.sample(size), settings=changed)
                tested[size, kind] = await repeat(reasoner, test.situations)
                if size == whole and wanted != ["size"]:
                    held_out[kind] = await repeat(reasoner, held.situations)
        result.usage.notes += dict.fromkeys(full.notes)
        scored = [constant, *tested.values()] if set(wanted) - set(BLENDS) else []
        pairs = (
            (gold.belief, one.belief)
            for run in (run for made in scored for run in made)
            for gold, one in zip(test.golds, run, strict=True)
        )
        if not scored:
            return BeliefScores(None, None)
        return await score_beliefs(
            pairs, embedder, judge, judge_base_url, access, texts, result.usage, progress
        )

    beliefs = run_blocking(work())
    scorer, held_scorer = test.scorer(), held.scorer()

    def on_test(made: Runs) -> dict[str, Any]:
        scores = scores_of(scorer, made, test.golds, beliefs)
        return {measure: _entry(scores[measure]) for measure in _SHOWN}

    for setting in (setting for setting in wanted if setting in BLENDS):
        curves = (
            _curve(scorer, tested[whole, settings.summaries], BLENDS[setting]),
            _curve(held_scorer, held_out[settings.summaries], BLENDS[setting]),
        )
        rows = zip(WEIGHTS, *curves, strict=True)
        result.sweeps[setting] = [{"value": w, "test": t, "held_out": h} for w, t, h in rows]
    if "size" in wanted:
        result.sweeps["size"] = [
            {"value": size, "experiences": len(base.sample(size).rows)}
            | on_test(made := tested[size, settings.summaries])
            | {s: _curve(scorer, made, step) for s, step in BLENDS.items() if model != BUILTIN}
            for size in sizes
        ]
    if "summaries" in wanted:
        result.sweeps["summaries"] = [
            {"value": kind, "held_out": _entry(_both(held_scorer, held_out[kind]))}
            | on_test(tested[whole, kind])
            for kind in (with_summaries, "none")
        ]
    result.chosen = {
        setting: max(rows, key=lambda row: row["held_out"]["value"] or 0)["value"]
        for setting, rows in result.sweeps.items()
        if setting != "size"
    }
    result.majority, result.skipped = on_test(constant), test.skipped
    result.belief = {"measure": beliefs.measure, "by": beliefs.by}
    result.failures = [
        {"dialogue_id": one.situation.dialogue.id, "turn": one.situation.turn} | one.failure
        for made in (*tested.values(), *held_out.values())
        for one in (one for run in made for one in run)
        if one.failure
    ] + list(beliefs.failures.values())
    result.failed = len(result.failures)
    _save(result, test.folder(access, "sweep", [model, wanted, used, judge], texts))
    return result


def _choose(over: str | Iterable[str], has_model: bool) -> list[str]:
    typed = ",".join([over] if isinstance(over, str) else over).casefold().replace(",", " ").split()
    for name in typed:
        if name not in SWEEPS:
            raise InputError(f"There is no sweep {name!r}. Choose from {', '.join(SWEEPS)}.")
        if name in BLENDS and not has_model:
            raise InputError(f"{name} is the weight of a language model. Name one with --model.")
    return [s for s in SWEEPS if s in typed or (not typed and (has_model or s not in BLENDS))]


def _curve(scorer: Scorer, made: Runs, step: str) -> list[dict[str, Any]]:
    """Accuracy at each weight, from the distributions at hand. Earlier steps stay as they were."""

    def label(one: Any, weight: float) -> Any:
        if getattr(one, step) is None:
            return None
        return likeliest(blend(one.parts[step], {"model": weight, "experiences": 1 - weight}))

    return [
        _entry(scorer.accuracy(step, [[label(one, weight) for one in run] for run in made]))
        for weight in WEIGHTS
    ]


def _both(scorer: Scorer, made: Runs) -> Score:
    """The mean of the desire and strategy accuracies."""
    desire, strategy = (
        scorer.accuracy(step, [[getattr(one, step) for one in run] for run in made])
        for step in BLENDS.values()
    )
    return Score((desire.draws + strategy.draws) / 2)


def _entry(score: Score) -> dict[str, Any]:
    return {"value": score.value, "ci95": score.ci95, "sd": score.sd}


def _save(result: Sweeps, folder: Path) -> None:
    result.folder = str(folder)
    result.plots = [str(path) for path in plot_sweeps(asdict(result), folder)]
    for name, text in {
        "result.json": json.dumps(asdict(result), indent=2),
        "tables.md": markdown(sweep_tables(asdict(result))),
    }.items():
        with replacing(folder / name) as partial:
            partial.write_text(text + "\n", encoding="utf-8")
