"""`infer predict persuasion`: the states and the next strategy in new dialogues."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

from annotate.llm.connect import BUILTIN
from annotate.llm.workers import run_blocking
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.persuasion.asker import asking
from infer.persuasion.experience_base import Base, load_base
from infer.persuasion.methods import METHODS, choose_methods
from infer.persuasion.reasoner import Reasoner
from infer.persuasion.retrieval import Embedder
from infer.persuasion.settings import Settings
from infer.persuasion.situations import Situation, read_source
from infer.row_files import check_out, write_rows
from infer.session import StageProgress, Usage, no_progress
from infer.sources import DialogueChoice
from schemas.dialogue import Dialogue
from schemas.errors import InputError, Notice
from schemas.results import short_repr


@dataclass
class Predictions:
    """The result of `predict_persuasion`: a row for each predicted turn, and what it cost."""

    method: str
    model: str | None
    rows: list[dict[str, Any]] = field(default_factory=list)
    failed: int = 0
    usage: Usage = field(default_factory=Usage)
    skipped: list[Notice] = field(default_factory=list)

    __repr__ = short_repr


def predict_persuasion(
    source: str | Path,
    experience: str | Path,
    *,
    model: str = BUILTIN,
    method: str | None = None,
    every_turn: bool = False,
    settings: Settings | None = None,
    access: ModelAccess | None = None,
    guidelines: str | Path | None = None,
    out: str | Path | None = None,
    progress: StageProgress = no_progress,
    **choice: Unpack[DialogueChoice],
) -> Predictions:
    """Predict the persuadee's desire and belief, and the next strategy, in new dialogues.

    Args:
        source: A dataset, corpus file or table of dialogues. Its labels are not used.
        experience: The folder of an experience base, as `exports experience` writes it.
        model: The language model: `hf:ID`, a server's model, or `builtin` for none.
        method: The method's name. By default it is `ttbys` with a model, and `fused` without.
        every_turn: Whether to predict after every reply of the persuadee, and not only the last.
        settings: The methods' weights, and how experiences are retrieved.
        access: The server, the cost cap, and the run folder that holds the cache and results.
        guidelines: A folder of guidelines and prompts to use in place of the built-in ones.
        out: A JSON Lines file to write the rows to. By default none is written.
        progress: Called with the name of each stage, the number of items done and the total.
        **choice: Which dialogues to read: `split` (by default `test`), `limit` (the first so many),
            and `speakers` and `columns`, which map a table's own names to tomkit's.
    """
    settings, access = settings or Settings(), access or ModelAccess()
    texts = Guidelines(guidelines)
    name, *more = choose_methods(method or ("fused" if model == BUILTIN else ""), model != BUILTIN)
    if more:
        raise InputError("Name one --method. To compare several, use `infer eval persuasion`.")
    if not METHODS[name].uses_model and settings.summaries != "model":
        model = BUILTIN
    if out:
        check_out(Path(out), source, experience)
    read = read_source(source, **choice)
    dialogues = [example.dialogue for example in read.first]
    situations = [
        Situation.at(dialogue, turn.number)
        for dialogue in dialogues
        for turn in (dialogue.turns if every_turn else dialogue.turns[-1:])
    ]
    result = Predictions(name, None if model == BUILTIN else model, skipped=read.skipped)
    base = base_apart_from(dialogues, experience, result.usage)
    base.declare(access)
    access.will_send(dialogues)

    async def work() -> None:
        async with asking(model, access, texts, result.usage) as asker:
            embedder = Embedder(settings.embedder, access.run_dir)
            reasoner = Reasoner(base, settings, embedder, asker, progress)
            predictions = await METHODS[name].predict(reasoner, situations)
        result.usage.notes += reasoner.notes
        result.rows = [one.row() | {"method": name} for one in predictions]
        result.failed = sum(bool(one.failure) for one in predictions)

    run_blocking(work())
    access.end_dry_run()
    if out:
        write_rows(Path(out), result.rows)
    return result


def base_apart_from(dialogues: Iterable[Dialogue], experience: str | Path, usage: Usage) -> Base:
    """Load the experience base without these dialogues and their duplicates.

    Their labels would give away the answers.
    """
    base = load_base(experience)
    if twins := base.twins_of(dialogues):
        usage.notes.append(
            f"Left out of the base, as these dialogues or their twins: {len(twins):,} dialogues."
        )
    return base.without_dialogues(twins)
