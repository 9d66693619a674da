"""The rules of MENTOS (Kim and Kim): Plutchik's mixed emotions, and ESConv's strategies."""

from collections.abc import Iterator

from schemas.beliefs import BeliefState
from schemas.dialogue import Values
from schemas.hashing import normalise
from schemas.scheme import Rules

BASIC = ("sadness", "disgust", "anger", "anticipation", "joy", "trust", "fear", "surprise")
MIXED = {
    "hopelessness": ("sadness", "fear"),
    "remorse": ("sadness", "disgust"),
    "disappointment": ("sadness", "surprise"),
    "sentimental": ("sadness", "trust"),
    "jealousy": ("sadness", "anger"),
    "pessimism": ("sadness", "anticipation"),
    "embarrassment": ("disgust", "fear"),
    "pride": ("anger", "joy"),
    "nervousness": ("anticipation", "fear"),
    "delight": ("joy", "surprise"),
    "gratitude": ("joy", "trust"),
    "hope": ("joy", "anticipation"),
    "guilt": ("joy", "fear"),
    "curiosity": ("surprise", "trust"),
}
EMOTIONS = (*BASIC, *MIXED)
STRATEGIES = (
    "Question",
    "Restatement or Paraphrasing",
    "Reflection of Feelings",
    "Self-disclosure",
    "Affirmation and Reassurance",
    "Providing Suggestions",
    "Information",
    "Providing Suggestions or Information",  # MENTOS merges the two before it.
    "Others",
)
_SPELLINGS = {normalise(name): name for name in STRATEGIES} | {
    "questions": "Question",
    "other": "Others",
    "restatement": "Restatement or Paraphrasing",
    "direct guidance": "Providing Suggestions",
    "approval and reassurance": "Affirmation and Reassurance",
}


def spell_strategy(name: str) -> str:
    """Return the standard spelling of an ESConv support strategy, or an unknown name as it is."""
    return _SPELLINGS.get(normalise(name), " ".join(name.split()))


def _rules(values: Values, _: BeliefState) -> Iterator[tuple[str, str]]:
    scores = values.get("emotion") or {}
    for mixed, parts in MIXED.items():
        low = [part for part in parts if scores.get(part) is not None and scores[part] < 2]
        if scores.get(mixed) and low:
            yield "mixed_emotion", f"{mixed} is {scores[mixed]} with {' and '.join(low)} below 2"


RULES = Rules(_rules, {"emotion": EMOTIONS})
