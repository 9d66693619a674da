"""Finding people's names with a model that runs on this machine."""

from collections.abc import Iterable, Iterator

from annotate.llm.local.extra import require_infer_extra
from schemas.errors import InputError

MODEL = "dslim/bert-base-NER"
_OVERLAP = 32


def names_in(texts: Iterable[str], model: str = MODEL) -> Iterator[tuple[str, str]]:
    """Yield (text, name) for each person's name that a local model finds in the texts.

    `model` is a token classifier with the label PER.
    """
    require_infer_extra("torch", "transformers")
    import transformers

    from annotate.llm.local.weights import pick_device

    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        find = transformers.pipeline(
            "token-classification",
            model=model,
            device=pick_device()[0],
            aggregation_strategy="first",
            stride=_OVERLAP,
        )
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{model} cannot be loaded: {cause} Check --name-model.") from None
    if not any("PER" in label.upper() for label in find.model.config.id2label.values()):
        raise InputError(f"{model} has no label for people. Name another with --name-model.")
    ordered = sorted({text for text in texts if text.strip()}, key=lambda text: (len(text), text))
    if not ordered:
        return
    for text, entities in zip(ordered, find(ordered, batch_size=16), strict=True):
        for entity in entities:
            name = text[entity["start"] : entity["end"]].strip()
            if entity["entity_group"].upper().startswith("PER") and len(name) > 1:
                yield text, name
