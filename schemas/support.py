"""The support scheme of MENTOS (Kim and Kim): the supporter's Belief, Emotion and Intent."""

from collections.abc import Iterator

from schemas.beliefs import BeliefState
from schemas.dialogue import Values
from schemas.fields import Scale, Sentence
from schemas.hashing import normalise
from schemas.scheme import Scheme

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

BELIEF = Sentence(name="belief", max_words=40)
EMOTION = Scale(
    name="emotion",
    groups={"Basic": BASIC, "Mixed": tuple(MIXED)},
    levels=(0, 1, 2, 3),
    after=("belief",),
)
INTENT = Sentence(name="intent", max_words=40, after=("belief", "emotion"))


def spell_strategy(name: str) -> str:
    """Our spelling of an ESConv strategy. Other names are kept: corpora have their own."""
    return _SPELLINGS.get(normalise(name), " ".join(name.split()))


def _rules(values: Values, _: BeliefState) -> Iterator[tuple[str, str]]:
    scores = values.get("emotion") or {}
    for mixed, parts in MIXED.items():
        low = [part for part in parts if scores.get(part) is not None and scores[part] < 2]
        if scores.get(mixed) and low:
            yield "mixed_emotion", f"{mixed} is {scores[mixed]} with {' and '.join(low)} below 2"


SUPPORT = Scheme(
    name="support",
    roles=("seeker", "supporter"),
    text_columns=("seeker", "response"),
    first_turn=2,
    fields=(BELIEF, EMOTION, INTENT),
    rules=_rules,
    context_strategy=spell_strategy,
)
