"""Rules that find the persuader's strategies by cue phrases."""

from collections.abc import Sequence

from annotate.pretag.builtin.english import cue

_FEELING = (
    "(?:feel|worr|nervous|anxious|scared|afraid|torn|unsure|tired|frustrat|overwhelm|dread|hesita"
    "|uneasy|wary|upset|stress|concern|excited)~"
)
# A sentence gets the first strategy whose cue it holds, so the more specific ones come first.
CUES = {
    "Personal Story": cue(
        "when i (?:was|first|started|\\w{2,12}ed)|i (?:used to|remember|once|was|had|felt|went)",
        "i (?:tried|started|joined|did|took|found|met|got)|my (?:own|first|experience)|myself",
        "i have (?:been|had|done|tried|used)|(?:helped|changed|for) me|personally",
    ),
    "Giving Examples": cue(
        "for (?:example|instance)|such as|imagine|picture|look at|case stud~|success stor~",
        "(?:my|our|a) (?:friend|cousin|neighbou?r|colleague|sister|brother|client|customer)",
        "one of (?:my|our)|last (?:year|month)",
    ),
    "Reflection of Feelings": cue(
        "(?:sounds|seems|looks) (?:like|as if) you|you (?:seem|sound|must be)",
        f"you are _ {_FEELING}",
        f"i _ (?:see|sense|tell|hear|know|understand|get) _ (?:you|your) _ {_FEELING}",
        "i _ understand (?:that|your|how|why|where)",
    ),
    "Affirmation and Reassurance": cue(
        "i % (?:understand|get (?:it|that)|hear you|appreciate|promise|assure)",
        "understandable|valid|(?:natural|normal|okay) to|(?:do not|no need to) worry|no worries",
        "(?:good|great|fair) (?:point|question|concern)|you (?:can do|will be (?:fine|great))",
        "believe in you|you are (?:right|capable|not alone)|rest assured|no pressure|of course",
        "i (?:will|can) (?:help|be there|support)|take your time|that is (?:true|fair|okay|great)",
    ),
    "Logical Appeal": cue(
        "because|therefore|since|which means|that (?:means|way)|as a result|so (?:you|we|it|that)",
        "if (?:you|we)|in the long (?:run|term)|sav(?:e|es|ing)|pays? (?:for itself|off)|lead to",
        "^by \\w{2,12}ing|results? in|otherwise",
    ),
    "Enhancement of Views": cue(
        "(?:is|are|would) (?:definitely|absolutely|truly)|i mean it|trust me",
        "really (?:must|should|think|believe)",
        "the very best|strongly|once in a lifetime|not regret",
    ),
    "Expression of Views": cue(
        "i % (?:think|believe|recommend|suggest|thought|feel)|(?:you|we) (?:should"
        "|could|ought|need)|let us|how about|what about|why (?:not|do not)|what if|in my opinion",
        "have you (?:ever )?(?:thought|considered)|would (?:love|like) you|(?:would|could) be",
        "(?:great|good|perfect|wonderful) (?:way|idea|opportunity|chance)",
        "important|worth|excellent|amazing|fantastic|fun|better|best|must|might|may|maybe",
    ),
    "Task Inquiry": cue("\\?$"),
    "Supplying Information": cue(
        "\\d{1,9}|studies|research|percent|per cent|there (?:is|are)|they (?:have|offer|are)",
        "offers?|provides?|includes?|available|costs?|takes|comes with|designed|it has",
    ),
}
_AS_LABELLED = {
    "Reflection of Feelings": cue(
        "i (?:have |can )?% (?:understand|know|get (?:it|that)|hear you|see (?:why|your)|noticed)",
        f"(?:sounds|seems) like you|you (?:seem|sound)|you are _ {_FEELING}",
    ),
    "Affirmation and Reassurance": cue(
        "(?:good|great|fair|valid) (?:point|question|concern)|(?:do not|no need to) worry",
        "(?:i|we) (?:will|can|would be happy to) (?:help|be there|support|guide)|here to help",
        "you can do|believe in you|rest assured|i (?:assure|promise|appreciate|respect)|natural",
    ),
    "Personal Story": cue(
        "when i (?:was|first|started|\\w{2,12}ed)|i (?:used to|once|was|had|felt|went)",
        "my own|myself|(?:helped|changed|for) me|personally",
    ),
    "Giving Examples": cue(
        "for (?:example|instance)|imagine|case stud~|one of (?:my|our)",
        "my (?:friend|cousin|neighbou?r|colleague|sister|brother|client)",
    ),
    "Logical Appeal": cue(
        "^by \\w{2,12}ing|th(?:is|at) (?:means|way)|therefore|so you|as a result"
    ),
    "Enhancement of Views": cue("trust me|i mean it|the very best|not regret|really must"),
    "Task Inquiry": cue("\\?$"),
    "Supplying Information": cue(
        "\\d{1,9}|stud(?:y|ies)|research shows|percent|there (?:is|are)|such as|offers?|includes?",
        "available|opens|they (?:have|are)",
    ),
}
_FILLER_WORDS = 5
_FORECAST = cue("can|could|will|would")


def strategies_by_rule(sentences: Sequence[str], turn: int) -> list[str]:
    """Return the persuader's strategies by the rulebook `persuasion-1`: at most one a sentence.

    The sentences are normalised by `plain`. With no cue at all, it returns Expression of Views.
    """
    found = []
    for words in sentences:
        name = next((name for name, pattern in CUES.items() if pattern.search(words)), None)
        if name is None and _FORECAST.search(words):
            name = "Expression of Views"
        if name == "Enhancement of Views" and turn == 1:
            name = "Expression of Views"  # There is no earlier stance to press.
        if name:
            found.append(name)
        elif len(words.split()) > _FILLER_WORDS:
            found.append("Supplying Information")
    return list(dict.fromkeys(found)) or ["Expression of Views"]


def strategies_as_labelled(sentences: Sequence[str], turn: int) -> list[str]:
    """Return the persuader's strategies by the rulebook `persuasion`: all whose cues occur.

    Under these guidelines any favourable claim is an Expression of Views.
    """
    found = []
    for words in sentences:
        names = [name for name, pattern in _AS_LABELLED.items() if pattern.search(words)]
        if turn == 1 and "Enhancement of Views" in names:
            names.remove("Enhancement of Views")
        if CUES["Expression of Views"].search(words) or (
            not names and len(words.split()) > _FILLER_WORDS
        ):
            names.append("Expression of Views")
        found += names
    return list(dict.fromkeys(found)) or ["Expression of Views"]
