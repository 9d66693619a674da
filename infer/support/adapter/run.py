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
    adapter: Path
    base: str
    device: str
    dialogues: dict[str, int]
    """For train and validation, as are the next two."""
    examples: dict[str, int]
    shortened: dict[str, int]
    left_out: dict[str, int]
    """Examples, by reason."""
    steps: int
    best_step: int
    resumed_from: int | None
    validation_loss: list[dict[str, float]]
    """Before training and after each epoch: for each kind of answer, and their `mean`."""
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
    """Fine-tune `hf:ID` on the train split, and keep the epoch with the lowest validation loss.

    The same call resumes a run that was killed, and returns at once for one that has finished.
    Under `accelerate launch`, only the first process gets a result.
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
        for part in _PARTS if teacher else ():
            draft_knowledge(session, str(teacher), cases[part], rules)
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
        with held.taking_turns():
            record = held.claim(run, cases["train"])
            if "result" in record:
                note = f"{folder} had already finished training."
                return TrainingResult(**record["result"] | {"adapter": folder, "notes": [note]})
            labels = _labels(cases, teacher, held.checkpoints, session, rules)
        made = {p: _examples(p, cases, labels, method, rules, tokenizer, settings) for p in _PARTS}

        from infer.support.adapter.trainer import fit

        train, validation = made["train"].rows, made["validation"].rows
        pace = micro_batch, save_memory, save_every, partial(progress, "Training"), say
        fitted = fit(weights.model, train, validation, settings, held.checkpoints, *pace)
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
    if not model.startswith(IN_PROCESS):
        raise InputError(f"Training needs the weights themselves: --model {IN_PROCESS}{model}")
    require_infer_extra("torch", "transformers", "peft", "accelerate")
    weights = find_weights(model.removeprefix(IN_PROCESS))
    if weights.adapter:
        raise InputError(f"{model} is an adapter. Name its base: {IN_PROCESS}{weights.model}")
    if Path(weights.model).is_dir():  # The adapter names its base, and is used from other folders.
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
    train, validation = (read_export(dataset, SUPPORT, part) for part in _PARTS)
    if not validation:
        validation, train = train[::10], [e for at, e in enumerate(train) if at % 10]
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
    if teacher is None:
        return {part: [case.gold for case in cases[part]] for part in _PARTS}
    # Kept, because a retried failure would give a resumed run, or another process, other examples.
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
