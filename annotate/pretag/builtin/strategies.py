"""The persuader's strategies, by cue phrases."""

from collections.abc import Sequence

from annotate.pretag.builtin.english import cue

_FEELING = (
    "(?:feel|worr|nervous|anxious|scared|afraid|torn|unsure|tired|frustrat|overwhelm|dread|hesita"
    "|uneasy|wary|upset|stress|concerned|excited)~"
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
        f"i (?:can )?(?:see|sense|tell|hear|know) _ you _ {_FEELING}",
    ),
    "Affirmation and Reassurance": cue(
        "i (?:\\w{1,12} )?(?:understand|get (?:it|that)|hear you|appreciate|promise|assure)",
        "understandable|valid|(?:natural|normal|okay) to|(?:do not|no need to) worry|no worries",
        "(?:good|great|fair) (?:point|question|concern)|you (?:can do|will be (?:fine|great))",
        "believe in you|you are (?:right|capable|not alone)|rest assured|no pressure|of course",
        "i (?:will|can) (?:help|be there|support)|take your time|that is (?:true|fair|okay|great)",
    ),
    "Logical Appeal": cue(
        "because|therefore|since|which means|that (?:means|way)|as a result|so (?:you|we|it|that)",
        "if (?:you|we)|in the long (?:run|term)|sav(?:e|es|ing)|pays? (?:for itself|off)|lead to",
        "(?:can|could|will|would) (?:\\w{1,12} )?(?:help|improve|reduce|increase|boost|benefit)",
    ),
    "Enhancement of Views": cue(
        "definitely|absolutely|truly|really (?:must|should|think|believe)|i mean it|trust me",
        "the (?:very )?best|not (?:just|only)|strongly|once in a lifetime|not regret|plus",
    ),
    "Expression of Views": cue(
        "i (?:\\w{1,12} )?(?:think|believe|recommend|suggest|thought|feel)|(?:you|we) (?:should"
        "|could|ought|need)|let us|how about|what about|why (?:not|do not)|what if|in my opinion",
        "have you (?:ever )?(?:thought|considered)|would (?:love|like) you|(?:would|could) be",
        "(?:great|good|perfect|wonderful) (?:way|idea|opportunity|chance)",
    ),
    "Task Inquiry": cue(
        "(?:what|how|why|which|when|where|who|do you|are you|would you) .{0,200}\\?"
    ),
    "Supplying Information": cue(
        "\\d{1,9}|studies|research|percent|per cent|there (?:is|are)|they (?:have|offer|are)",
        "offers?|provides?|includes?|available|costs?|takes|comes with|designed|you can|it has",
    ),
}


def strategies_by_rule(sentences: Sequence[str], turn: int) -> list[str]:
    """One strategy for each `plain` sentence that has a cue, and at least one in all."""
    found = []
    for words in sentences:
        name = next((name for name, pattern in CUES.items() if pattern.search(words)), None)
        if name == "Enhancement of Views" and turn == 1:
            name = "Expression of Views"  # There is no earlier stance to press.
        if name:
            found.append(name)
    fallback = "Expression of Views" if turn == 1 else "Supplying Information"
    return list(dict.fromkeys(found)) or [fallback]
