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
SeedOption = Annotated[int, option("N", "The seed of every random choice.")]
OutOption = Annotated[
    Path | None, option("ROWS.jsonl", "Write the results to this file, as JSON Lines.", "--out")
]
HistoryOption = Annotated[
    int | None, option("TURNS", "The most earlier turns that a prompt shows. [default: all]")
]
JudgeUrlOption = Annotated[
    str | None, option("URL", "The address of the judge model's server. [default: as --base-url]")
]
KeepLongOption = Annotated[
    bool,
    typer.Option(
        "--keep-long",
        help="Keep a reply of over 30 words whole, as the MENTOS paper does. Otherwise it is "
        "shortened.",
    ),
]
DialoguesArgument = Annotated[
    Path,
    typer.Argument(
        metavar="DIALOGUES", help="An exported dataset, a corpus file or a table of dialogues."
    ),
]
KNOWLEDGE_HELP = (
    "The sources are none, mentos=MODEL, mentos-no-belief=MODEL, mentos-no-emotion=MODEL, "
    "mentos-no-intent=MODEL, sibyl=MODEL, comet, dialect, doctor and file=PATH. "
    "Add =hf:ID to comet, dialect or doctor to name its weights."
)


def dialogues(
    split: Annotated[
        str | None,
        option(
            "NAME",
            "The split to read: train, validation or test. [default: test, or the whole of "
            "a file that has no splits]",
        ),
    ] = None,
    limit: LimitOption = None,
    speaker: SpeakerOption = None,
    column: ColumnOption = None,
) -> Given:
    """Declare the options that choose dialogues, and map a table's speakers and columns."""
    names = {"speakers": pairs("--speaker", speaker), "columns": pairs("--column", column)}
    return {"split": split, "limit": limit, **names}


def support_turns(
    per_scenario: Annotated[
        int,
        option(
            "N",
            "In a corpus with scenarios, such as ExTES, draw N dialogues from each. 0 takes all.",
        ),
    ] = 10,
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
        str | None,
        option(
            "A,B",
            "The metrics to compute, from bleu4, meteor, distinct3, c_w, c_s and greedy. "
            "[default: all that this machine can compute]",
            "--metrics",
        ),
    ] = None,
    vectors: Annotated[
        Path | None,
        option(
            "FILE",
            "A text file of word vectors, for the metrics c_w and greedy. [default: GloVe "
            "6B, which is downloaded]",
        ),
    ] = None,
) -> Given:
    """Declare the options that choose the response metrics and the word vectors."""
    names = None if metrics is None else metrics.replace(",", " ").split()
    return {"metrics": names, "vectors": vectors}


def persuasion_scoring(
    runs: Annotated[
        int, option("N", "Run each method that uses the model N times, and average the scores.")
    ] = 1,
    temperature: Annotated[
        float | None,
        option(
            "T",
            "The model's sampling temperature. Higher values give more varied answers. "
            "[default: 0, or 0.9 with several --runs]",
        ),
    ] = None,
    judge: Annotated[
        str | None,
        option(
            "NAME",
            "A model that marks the predicted beliefs. Without one, they are scored by the "
            "similarity of embeddings.",
        ),
    ] = None,
    judge_base_url: JudgeUrlOption = None,
) -> Given:
    """Declare the options for repeated runs, and for the model that judges beliefs."""
    return locals()


def persuasion_settings(
    alpha: Annotated[
        float,
        option(
            "WEIGHT",
            "The model's weight, from 0 to 1, in predicting desire. Similar turns of the "
            "experience base have the rest.",
        ),
    ] = Settings.alpha,
    beta: Annotated[
        float, option("WEIGHT", "The model's weight, from 0 to 1, in predicting the next strategy.")
    ] = Settings.beta,
    summaries: Annotated[
        str,
        option(
            "BY",
            "What writes the summaries by which similar turns are found: model, rules, or "
            "base for whichever wrote the experience base's. `none` searches by the "
            "dialogue's text.",
        ),
    ] = Settings.summaries,
    embedder: Annotated[
        str, option("ID", "The sentence-transformers model that embeds summaries and beliefs.")
    ] = Settings.embedder,
    tuning: Annotated[
        int,
        option(
            "DIALOGUES",
            "How many dialogues of the experience base are used to choose settings, by the "
            "method `fused` and by `infer sweep`.",
        ),
    ] = Settings.tuning,
) -> Given:
    """Declare the options that make up the persuasion methods' Settings."""
    return {"settings": Settings(alpha, beta, summaries, embedder, tuning)}
