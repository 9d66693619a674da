"""Rules that score the supporter's emotions from the words of their reply."""

from collections.abc import Iterator

from annotate.pretag.builtin.english import cue, plain
from guidelines.builtin import EMOTION
from schemas.support import MIXED

_FEELINGS = {
    "sadness": "sad|saddened|heartbroken",
    "disgust": "disgusted|appalled|sickened",
    "anger": "angry|furious|annoyed|cross|outraged|mad",
    "anticipation": "looking forward|eager|waiting to hear",
    "joy": "glad|happy|pleased|relieved",
    "trust": "confident|sure you|certain you",
    "fear": "worried|concerned|afraid for|scared|alarmed",
    "surprise": "surprised|shocked|amazed|astonished",
    "hopelessness": "helpless|hopeless|at a loss",
    "remorse": "sorry (?:that )?i|regret",
    "disappointment": "disappointed|let down",
    "sentimental": "touched|moved|nostalgic",
    "jealousy": "jealous|envious|envy",
    "pessimism": "pessimistic|doubtful",
    "embarrassment": "embarrassed|ashamed",
    "pride": "proud",
    "nervousness": "nervous|anxious|on edge",
    "delight": "delighted|thrilled|overjoyed",
    "gratitude": "grateful|thankful|appreciate",
    "hope": "hopeful|optimistic",
    "guilt": "guilty",
    "curiosity": "curious|intrigued",
}
_SOFT = "a little|a bit|slightly|somewhat|cautiously|kind of"
_STRONG = "so|very|really|deeply|truly|completely|absolutely|extremely|incredibly|terribly"
_EXTREME = cue(f"{_STRONG}|heartbroken|furious|outraged|astonished|thrilled|overjoyed")
_SOFTENED = cue(_SOFT)
_VERBS = "regret|envy|appreciate"
# Only the first person and the present count: "you sound sad" is the seeker's feeling.
_STATED = cue(
    f"(?:^|i am |i feel |makes me |i (?=_ (?:{_VERBS})))(?:(?:{_SOFT}|{_STRONG}) ){{0,2}}"
    f"(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _FEELINGS.items())})"
)
_FAINT = {
    "sadness": cue("sorry|that is _ (?:sad|awful|terrible|a shame)|(?:must be|sounds) _ hard"),
    "anticipation": cue("hope|hopefully|good luck|best of luck|let me know|will get better"),
    "joy": cue("hope|hopefully|thanks?|that is _ (?:great|good|wonderful)|congrat~|good luck"),
    "trust": cue("thanks?|i (?:\\w{1,12} )?(?:understand|believe|trust|agree)|you can do|faith"),
    "surprise": cue("wow|oh no|oh my|goodness"),
}
_ALWAYS = {"anticipation": 1, "trust": 2, "gratitude": 2}
_ASKING = {"sadness": 1, "anticipation": 2, "sentimental": 1, "gratitude": 1, "curiosity": 2}
_WITH_THE_PAIN = {"sadness": 2, "sentimental": 2}
_HELPING = {"sadness": 1, "joy": 1, "sentimental": 2, "hope": 2}
_GLAD = {"joy": 2, "hope": 2}
_MANNERS = {
    "Question": _ASKING,
    "Reflection of Feelings": _WITH_THE_PAIN,
    "Restatement or Paraphrasing": _WITH_THE_PAIN,
    "Others": _GLAD,
}
_GLADNESS = cue("glad|thanks?|you are _ welcome|bye|goodbye|take care|good (?:day|night|luck)")


def emotions_by_rule(text: str) -> dict[str, int]:
    """Return each emotion's score in `text`: 0 if absent, 1 if faint, 2 if stated, 3 if intense."""
    words = plain(text)
    scores = dict.fromkeys(EMOTION.items, 0)
    scores |= {name: 1 for name, pattern in _FAINT.items() if pattern.search(words)}
    for name, level in _stated(words):
        # A faint blend scores only on its two basic emotions.
        blend = MIXED.get(name, ())
        for item in blend if blend and level == 1 else (name, *blend):
            scores[item] = max(scores[item], level)
    return scores


def emotions_as_released(text: str, strategy: str) -> dict[str, int]:
    """Return each emotion's score in `text` by the edition `support-released`.

    The scores start from fixed values for the reply's strategy, and stated feelings raise them.
    """
    words, manner = plain(text), _MANNERS.get(strategy, _HELPING)
    if manner is not _ASKING and _GLADNESS.search(words):
        manner = _GLAD
    scores = dict.fromkeys(EMOTION.items, 0) | _ALWAYS | manner
    for name, level in _stated(words):
        scores[name] = max(scores[name], level)
    return scores


def _stated(words: str) -> Iterator[tuple[str, int]]:
    """Yield each feeling that the speaker states as their own, with its strength from 1 to 3."""
    for match in _STATED.finditer(words):
        if _SOFTENED.search(match[0]):
            level = 1
        elif _EXTREME.search(match[0]):
            level = 3
        else:
            level = 2
        yield str(match.lastgroup), level
