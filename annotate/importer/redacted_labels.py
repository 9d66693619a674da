"""Keeping redacted words out of labels that come without their dialogue.

`Erasures` finds a detail by laying the redacted dialogue over the new one. A file of labels has no
dialogue, so its texts are laid over the stored labels'.
"""

from collections.abc import Callable
from typing import Any, assert_never

from annotate.corpora.corpus import Corpus
from annotate.privacy.stand_ins import STAND_IN, stood_for, strings_in
from annotate.workspace.database import Workspace
from annotate.workspace.label_history import all_labels
from schemas.beliefs import Stated
from schemas.dialogue import Dialogue, Values
from schemas.fields import BeliefList, Choice, Choices, Field, Scale, Sentence


def label_masker(
    workspace: Workspace, corpus: Corpus, dialogue: Dialogue
) -> Callable[[Values], Values]:
    """A function that gives values read from cells the redacted form of any text that has one."""
    stored = [text for x in all_labels(workspace, dialogue.id) for text in strings_in(x.stored)]
    redacted = list(dict.fromkeys(filter(STAND_IN.search, stored)))
    fields = workspace.scheme(dialogue.scheme).fields
    free = {field.name for field in fields if _is_free_text(field)}
    exposed = any(STAND_IN.search(utterance.text) for utterance in dialogue.utterances)

    def mask(value: Any) -> Any:
        if isinstance(value, list):
            return [Stated(text=mask(one.text), polarity=one.polarity) for one in value]
        if value is None or value in stored:
            return value
        if masked := next((old for old in redacted if stood_for(old, value)), None):
            return masked
        if exposed:
            advice = "a new text is about a redacted dialogue; run `annotate redact` again"
            corpus.tally(advice, "removed")
        return value

    if not redacted and not exposed:
        return lambda values: values
    return lambda values: {n: mask(v) if n in free else v for n, v in values.items()}


def _is_free_text(field: Field) -> bool:
    match field:
        case Sentence() | BeliefList():
            return True
        case Choice() | Choices() | Scale():
            return False
        case _:
            assert_never(field)
