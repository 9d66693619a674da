"""`infer train support`: from an exported dataset to a LoRA adapter with its model card."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotate.llm.connect import IN_PROCESS
from annotate.llm.local.extra import require_infer_extra
from annotate.llm.local.weights import Weights, find_weights
from annotate.output.phrases import describe_spending
from guidelines.builtin import SUPPORT
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.row_files import write_json
from infer.session import Session, StageProgress, no_progress
from infer.sources import read_export
from infer.support.adapter.card import write_card
from infer.support.adapter.examples import Examples, make_examples
from infer.support.adapter.folder import AdapterFolder
from infer.support.adapter.settings import TrainingSettings
from infer.support.adapter.teacher import draft_knowledge
from infer.support.cases import SupportTurn, cases_of
from infer.support.methods import CHAINS, SIBYL, Chain
from schemas.dialogue import Values
from schemas.errors import InputError
from schemas.hashing import digest
from schemas.results import short_repr

if TYPE_CHECKING:
    from infer.support.adapter.trainer import FinishedTraining

_PARTS = ("train", "validation")


@dataclass(frozen=True)
class TrainingResult:
    """The result of `train_reasoner`: the adapter's folder, what it was trained on, and
    its losses.
    """

    adapter: Path
    base: str
    device: str
    dialogues: dict[str, int]
    """The number of dialogues used for training and for validation."""
    examples: dict[str, int]
    """The number of examples used for training and for validation."""
    shortened: dict[str, int]
    """The number of training and of validation examples that were shortened to fit."""
    left_out: dict[str, int]
    """The number of examples that were left out, for each reason."""
    steps: int
    best_step: int
    resumed_from: int | None
    validation_loss: list[dict[str, float]]
    """The validation loss before training and after each epoch, by kind of answer and as
    a `mean`.
    """
    notes: list[str]

    __repr__ = short_repr


def train_reasoner(
    dataset: str | Path,
    model: str,
    *,
    out: str | Path | None = None,
    knowledge: str = "mentos",
    teacher: str | None = None,
    settings: TrainingSettings | None = None,
    limit: int | None = None,
    validation_limit: int | None = None,
    micro_batch: int | None = None,
    save_memory: bool = False,
    save_every: int = 200,
    access: ModelAccess | None = None,
    guidelines: str | Path | None = None,
    progress: StageProgress = no_progress,
    say: Callable[[str], None] = lambda text: None,
) -> TrainingResult | None:
    """Fine-tune a LoRA adapter that infers the supporter's states, on a dataset's train split.

    The epoch with the lowest validation loss is kept. The same call resumes an interrupted run, and
    returns at once for a finished one. Under `accelerate launch`, every process but the first
    returns None.

    Args:
        dataset: The folder of an exported dataset with support labels.
        model: The chat model to adapt, as `hf:ID`.
        out: The adapter's folder. By default it is in the run folder.
        knowledge: The method to train for: `mentos`, or `sibyl`, which needs a teacher.
        teacher: The model that drafts Sibyl's training labels.
        settings: The hyperparameters. The defaults are the MENTOS paper's.
        limit: Train on only the first so many dialogues.
        validation_limit: Validate on only the first so many dialogues. By default it is `limit`.
        micro_batch: The examples in one forward pass. By default 2, or 1 on a CPU.
        save_memory: Whether to recompute activations, which needs less memory and more time.
        save_every: The number of steps between checkpoints.
        access: The server, the cost cap, and the run folder that holds the cache and results.
        guidelines: A folder of guidelines and prompts to use in place of the built-in ones.
        progress: Called with the stage's name, the number of items done and the total.
        say: Called with a line of text after each validation.
    """
    settings, access = settings or TrainingSettings(), access or ModelAccess()
    if knowledge not in CHAINS:
        raise InputError(f"--knowledge takes {' or '.join(CHAINS)}, not {knowledge!r}.")
    if (knowledge == SIBYL.name) != bool(teacher):
        raise InputError("--knowledge sibyl and --teacher go together: the teacher drafts it.")
    if any(n is not None and n < 1 for n in (limit, validation_limit, save_every)):
        raise InputError("--limit, --validation-limit and --save-every must be above zero.")
    method, rules, session = CHAINS[knowledge], Guidelines(guidelines), Session(access, progress)
    cases = _cases(Path(dataset), limit, validation_limit, session)
    weights = _base(model)
    if access.dry_run:
        if teacher:
            for part in _PARTS:
                draft_knowledge(session, teacher, cases[part], rules)
        access.end_dry_run()
    folder = Path(out or access.run_dir / f"{knowledge}-{Path(weights.model).name}")
    tokenizer = _tokenizer(weights.model)
    first = cases["train"][0].context
    blank: Values = {step.name: {} for step in method.steps}
    run = json.loads(json.dumps(asdict(settings))) | {
        "knowledge": knowledge,
        "teacher": teacher,
        "base": f"{weights.model}@{weights.version}",
        "data": digest(
            [[c.context.said[-1].text, c.reference, c.gold] for p in _PARTS for c in cases[p]]
        ),
        "prompts": digest([method.messages(rules, step, first, blank) for step in method.steps]),
    }
    with AdapterFolder(folder) as held:
        with held.setup_lock():
            record = held.claim(run, cases["train"])
            if "result" in record:
                note = f"{folder} had already finished training."
                return TrainingResult(**record["result"] | {"adapter": folder, "notes": [note]})
            labels = _labels(cases, teacher, held.checkpoints, session, rules)
        made = {p: _examples(p, cases, labels, method, rules, tokenizer, settings) for p in _PARTS}

        from infer.support.adapter.trainer import fit

        train, validation = made["train"].rows, made["validation"].rows
        fitted = fit(
            weights.model,
            train,
            validation,
            settings,
            held.checkpoints,
            micro_batch,
            save_memory,
            save_every,
            partial(progress, "Training"),
            say,
        )
        if fitted is None:
            return None
        result = _result(folder, run["base"], cases, made, fitted, session.notes)
        record |= {"result": asdict(result), "training_loss": fitted.training_loss}
        write_card(folder, record, sorted({c.dialogue.corpus for p in _PARTS for c in cases[p]}))
        held.finish(fitted.best, record)
    return result


def _examples(
    part: str,
    cases: dict[str, list[SupportTurn]],
    labels: dict[str, list[Values]],
    method: Chain,
    guidelines: Guidelines,
    tokenizer: Any,
    settings: TrainingSettings,
) -> Examples:
    contexts = [case.context.recent(settings.history) for case in cases[part]]
    labelled = zip(contexts, labels[part], strict=True)
    made = make_examples(labelled, method, guidelines, tokenizer, settings.max_length)
    if not made.rows:
        raise InputError(f"No {part} example is left: {made.left_out.most_common(1)[0][0]}.")
    return made


def _result(
    folder: Path,
    base: str,
    cases: dict[str, list[SupportTurn]],
    made: dict[str, Examples],
    fitted: "FinishedTraining",
    notes: list[str],
) -> TrainingResult:
    before, *after = (entry["mean"] for entry in fitted.validation_loss)
    if min(after) >= before:
        notes = [*notes, "No epoch lowered the validation loss. Try another --rate, or more data."]
    return TrainingResult(
        folder,
        base,
        fitted.device,
        {part: len({case.dialogue.id for case in cases[part]}) for part in _PARTS},
        {part: len(made[part].rows) for part in _PARTS},
        {part: made[part].shortened for part in _PARTS},
        dict(made["train"].left_out + made["validation"].left_out),
        fitted.steps,
        fitted.best_step,
        fitted.resumed_from,
        fitted.validation_loss,
        notes,
    )


def _base(model: str) -> Weights:
    """Find the weights of the model to fine-tune, refusing a server's model or an adapter."""
    if not model.startswith(IN_PROCESS):
        raise InputError(f"Training needs the weights themselves: --model {IN_PROCESS}{model}")
    require_infer_extra("torch", "transformers", "peft", "accelerate")
    weights = find_weights(model.removeprefix(IN_PROCESS))
    if weights.adapter:
        raise InputError(f"{model} is an adapter. Name its base: {IN_PROCESS}{weights.model}")
    # The adapter records its base's path, which must be absolute to work from other folders.
    if Path(weights.model).is_dir():
        return Weights(str(Path(weights.model).resolve()), None, weights.version)
    return weights


def _tokenizer(base: str) -> Any:
    from transformers import AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(base, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{base} has no usable tokenizer: {str(error)[:300]}") from None
    if not tokenizer.chat_template:
        raise InputError(f"{base} has no chat template. Choose its instruction-tuned version.")
    return tokenizer


def _cases(
    dataset: Path, limit: int | None, validation_limit: int | None, session: Session
) -> dict[str, list[SupportTurn]]:
    """Return a dataset's training and validation turns.

    If it has no validation split, every tenth training dialogue is held out.
    """
    train, validation = (read_export(dataset, SUPPORT, part) for part in _PARTS)
    if not validation:
        validation, train = train[::10], [e for position, e in enumerate(train) if position % 10]
        session.note("There is no validation split, so every tenth training dialogue is held out.")
    if not train:
        raise InputError(
            f"{dataset} has too few support dialogues with accepted labels outside the test split. "
            "Training and validation need one each."
        )
    chosen = train[:limit], validation[: validation_limit or limit]
    return {part: cases_of(examples) for part, examples in zip(_PARTS, chosen, strict=True)}


def _labels(
    cases: dict[str, list[SupportTurn]],
    teacher: str | None,
    checkpoints: Path,
    session: Session,
    guidelines: Guidelines,
) -> dict[str, list[Values]]:
    """Return the answers to train and validate on: the dataset's labels, or a teacher's drafts."""
    if teacher is None:
        return {part: [case.gold for case in cases[part]] for part in _PARTS}
    # The drafts are saved, because retrying a failed one would give a resumed run, or another
    # process, different examples.
    kept = checkpoints / "drafts.json"
    if not kept.exists():
        sent = {case.dialogue.id: case.dialogue for part in _PARTS for case in cases[part]}
        session.access.will_send(sent.values())
        write_json(
            kept, {p: draft_knowledge(session, teacher, cases[p], guidelines) for p in _PARTS}
        )
        session.note(f"The teacher used {describe_spending(session.spending)}.")
    drafts: dict[str, list[Values]] = json.loads(kept.read_bytes())
    return drafts
