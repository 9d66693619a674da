"""Keeping redacted words out of a table of labels that is imported without its dialogues.

`Erasures` finds redacted details by comparing a new dialogue with the stored one. A table of labels
has no dialogue to compare, so its texts are compared with those of the stored labels.
"""

from collections.abc import Callable
from typing import Any, assert_never

from annotate.corpora.corpus import Corpus
from annotate.privacy.stand_ins import STAND_IN, stood_for, strings_in
from annotate.workspace.database import Workspace
from annotate.workspace.label_history import all_labels
from schemas.beliefs import Stated
from schemas.dialogue import Dialogue, Values
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence


def label_masker(
    workspace: Workspace, corpus: Corpus, dialogue: Dialogue
) -> Callable[[Values], Values]:
    """Return a function that redacts imported label values as the dialogue's stored labels were.

    It replaces each free text that has a redacted copy in the workspace with that copy.
    """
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


def comment_masker(workspace: Workspace, dialogue: Dialogue) -> Callable[[str], str]:
    """Return a function that gives a comment's redacted copy, if the dialogue's labels have one."""
    stored = (label.answered.comment for label in all_labels(workspace, dialogue.id))
    redacted = list(dict.fromkeys(filter(STAND_IN.search, stored)))
    return lambda comment: next((old for old in redacted if stood_for(old, comment)), comment)


def _is_free_text(field: Field) -> bool:
    match field:
        case Sentence() | BeliefList():
            return True
        case Choice() | Choices() | Scale() | Link():  # A quotation must be in the dialogue.
            return False
        case _:
            assert_never(field)
