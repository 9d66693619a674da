"""The command-line options that several `infer` commands take.

Each function declares one group of options, and returns their values as keyword arguments.
"""

from pathlib import Path
from typing import Annotated, Any

import typer

from annotate.cli.console import GuidelinesOption, option
from annotate.cli.model_options import LimitOption
from annotate.cli.table_options import ColumnOption, SpeakerOption, pairs
from infer.persuasion.settings import Settings

Given = dict[str, Any]
"""The values of a group of command-line options, by the name of their keyword argument."""
SeedOption = Annotated[int, option("N", "For all that is drawn.")]
OutOption = Annotated[Path | None, option("ROWS.jsonl", "Where to write the rows.", "--out")]
HistoryOption = Annotated[int | None, option("TURNS", "Earlier turns in a prompt. [default: all]")]
JudgeUrlOption = Annotated[str | None, option("URL", "The judge's server. [default: --base-url]")]
KeepLongOption = Annotated[
    bool,
    typer.Option("--keep-long", help="Keep a reply of over 30 words whole, as the paper does."),
]
DialoguesArgument = Annotated[
    Path,
    typer.Argument(metavar="DIALOGUES", help="An exported dataset, a corpus file or a table."),
]
KNOWLEDGE_HELP = (
    "none, mentos=MODEL, mentos-no-belief=MODEL (or -emotion, -intent), sibyl=MODEL, comet, "
    "dialect, doctor (each also =hf:ID), or file=PATH."
)


def dialogues(
    split: Annotated[str | None, option("NAME", "[default: test, where there are splits]")] = None,
    limit: LimitOption = None,
    speaker: SpeakerOption = None,
    column: ColumnOption = None,
) -> Given:
    """Declare the options that choose dialogues, and map a table's speakers and columns."""
    names = {"speakers": pairs("--speaker", speaker), "columns": pairs("--column", column)}
    return {"split": split, "limit": limit, **names}


def support_turns(
    per_scenario: Annotated[int, option("N", "Dialogues for each ExTES scenario; 0: all.")] = 10,
    seed: SeedOption = 0,
    history: HistoryOption = None,
) -> Given:
    """Declare the options that sample support dialogues, and limit the history in a prompt."""
    return locals()


def prompts(guidelines: GuidelinesOption = None) -> Given:
    """Declare the `--guidelines` option, which names a folder of the user's own prompts."""
    return locals()


def metrics(
    metrics: Annotated[
        str | None, option("A,B", "Of bleu4, meteor, distinct3, c_w, c_s and greedy.", "--metrics")
    ] = None,
    vectors: Annotated[
        Path | None, option("FILE", "Word vectors as text. [default: GloVe 6B, downloaded]")
    ] = None,
) -> Given:
    """Declare the options that choose the response metrics and the word vectors."""
    names = None if metrics is None else metrics.replace(",", " ").split()
    return {"metrics": names, "vectors": vectors}


def persuasion_scoring(
    runs: Annotated[int, option("N", "Repeat with new samples, and average.")] = 1,
    temperature: Annotated[float | None, option("T", "[default: 0, or 0.9 with --runs]")] = None,
    judge: Annotated[str | None, option("NAME", "The model that judges beliefs.")] = None,
    judge_base_url: JudgeUrlOption = None,
) -> Given:
    """Declare the options for repeated runs, and for the model that judges beliefs."""
    return locals()


def persuasion_settings(
    alpha: Annotated[float, option("WEIGHT", "The model's weight for desire.")] = Settings.alpha,
    beta: Annotated[float, option("WEIGHT", "Its weight for the next strategy.")] = Settings.beta,
    summaries: Annotated[
        str, option("BY", "base (as the base's were made), model, rules or none.")
    ] = Settings.summaries,
    embedder: Annotated[str, option("ID", "The sentence-transformers model.")] = Settings.embedder,
    tuning: Annotated[
        int, option("DIALOGUES", "How many of the base's `fused` and sweeps choose weights on.")
    ] = Settings.tuning,
) -> Given:
    """Declare the options that make up the persuasion methods' Settings."""
    return {"settings": Settings(alpha, beta, summaries, embedder, tuning)}
