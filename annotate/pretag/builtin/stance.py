"""Classifying the clauses of a persuadee's reply as for the proposal, against it or neither."""

from dataclasses import dataclass, replace

from annotate.pretag.builtin.english import clauses, cue, plain, topic

_TROUBLE = (
    "(?:worr|concern|bother|problem|issue|trouble|obstacle|fret|afraid|scar|nervous|anxious|doubt"
    "|hurt|harm|risk|bad|hard|difficult|expensive|daunting|intimidat|object|hesita|fear|excuse)~"
)
RELIEF = cue(
    f"(?:not|no|never|nothing|less|no longer) (?:(?:be|so|as|too|that|an?|the|much|of|really|such"
    f"|to|seem|sound|thing|more|big|real|longer|feel) ){{0,4}}{_TROUBLE}",
    "reassur(?:ing|ed|es)|relie(?:f|ved|ves)|comforting|(?:mind|me) at (?:ease|rest)|at ease",
    "(?:eases?|addresses|answers|solves?|settles?|covers|fixes|removes|sorts) (?:that|it|my|the)",
    "(?:takes?|taken) (?:care of|_ (?:pressure|weight|worry) off)",
    "(?:weight|load) off|feel _ better|changes (?:things|it)",
    "(?:that|this|which) (?:(?:would|does|really|certainly|definitely) )?(?:helps?|works?)",
    "(?:i|we) (?:can|could) % (?:manage|handle|afford|face|cope|live with|spare)",
    "manageable|doable|affordable|reasonable|feasible|fair enough|(?:good|fair) point|i was wrong",
    "(?:did|had) not (?:know|reali[sz]ed?|thought|considered|seen)|in that case|give you that",
    "never (?:knew|noticed|reali[sz]ed|thought of)|(?:not|never) mind|good to (?:know|hear)",
    "(?:easier|cheaper|simpler|better|less|safer|shorter|quicker) than i|sorted|solved|settled",
    "you (?:are|may be|might be) right|makes sense|(?:is|be|sounds) (?:fine|okay|ok|fair)",
    "(?:that|which) is (?:better|different|nothing|easy)|i (?:can|could) do|suits me|works for",
    "works$|(?:not|never) (?:aware|think of)|^(?:fine|fair|phew)|you have answered",
    "(?:i|we) % (?:fit|squeeze|stretch to|find the time)",
    "within (?:my|our)",
)
COMMITMENT = cue(
    "let us (?!see|not|wait|talk|say)\\w{1,12}|count (?:me|us) _ in|(?:sign|put) (?:me|us) _ "
    "(?:up|down)|(?:i am|we are) (?:in(?= [!i]|$)|sold|convinced|on board|ready|game)",
    "(?:i|we) (?:will|shall|am going to|are going to) (?:(?:definitely|certainly|gladly|happily) )?"
    "(?:do|try|go|come|join|sign|take|give(?! you| _ thought)|start|book|buy|order|apply"
    "|get(?! back)|call|ring"
    "|be there|switch|enrol~|register|send|make|use|attend|donate|put|set|bring)",
    "(?:give|giving) (?:it|this|that) a (?:try|go|shot|chance)|you have (?:convinced|persuaded)",
    "go (?:ahead|on then|for it)|(?:it is a|^) ?deal|see you|where do i sign|book (?:it|me|us)",
    "(?:i am|we are) (?:signing|joining|coming|booking|entering|sending|applying|doing it)",
    "(?:when|how) (?:can|do) (?:i|we) (?:start|begin|sign|get started)|can not wait|why not$",
)
CONCERN = cue(
    "worr(?:y|ied|ies|ying)|concern~|afraid|scar(?:ed|es|y)|nervous|anxious|uneasy|frighten~|fear~",
    "terrif(?:ied|ies|ying)|dread~|doubt~|s[ck]eptical|unsure|uncertain~|hesita~|reluctant",
    "wary|apprehensive|torn|on the fence|reservations?|intimidat~|daunt~|overwhelm~|embarrass~",
    "too (?!(?:i|and|but|so)\\b)\\w{2,20}|expensive|costly|pricey|fortune|steep|tight|risk~|unsafe",
    "dangerous|difficult|hard|tough|tricky|complicated|hassle|boring|tedious|exhaust~|tired|busy",
    "swamped|stress(?:ful|ed)|waste|pointless|hopeless|useless|ridiculous|silly|awkward|awful",
    "terrible|horrible|uncomfortable|inconvenient|hate|dislike|prefer~|rather|stick (?:with|to)",
    "what if|what about|a lot (?:of (?:work|money|effort|time)|to)|(?:big|huge) (?:commitment"
    "|change|step|investment|decision)|time consuming|struggl~|problem|trouble|already|used to",
    "(?:happy|fine|comfortable|content) with (?:my|our|the way|what)|more (?:of an?|into)",
    "(?:will|to) pass$|make do|instead$|give up|better things|better safe|great deal of|in debt",
    "if (?:only|\\w{1,12} were)|i wish",
    "eats? (?:up|into|my|our)|(?:am|are) (?:short|behind)|i have heard|(?:i am|we are) _ bad at",
)
DENIAL = cue("not|never|no|nobody|nothing|hardly|barely|neither")
APPROVAL = cue(
    "interest(?:ing|ed)|intrigu~|appeal~|tempt~|promising|excit~|great|good|nice|lovely|wonderful",
    "fantastic|amazing|awesome|brilliant|excellent|perfect|beautiful|gorgeous|fun|cool|clever",
    "useful|helpful|a help|handy|convenient|benefi~|valuable|worth~|impress~|love|enjoy~|thrilled",
    "(?:i|we) % like|(?:i|we) do want|glad|happy|willing|open to|keen|eager|curious",
    "look~ forward|agree|true|(?:see|get) (?:your|the) (?:point|value)|have a point|better",
    "(?:could|might|would|will) % (?:help|work|save|try)|rewarding|inspiring|ideal",
    "welcome|important|attractive|a plus|a bonus|advantage|opportunity|positive|pleasant",
    "relaxing|neat",
    "^(?:yes|yeah|sure|absolutely|definitely|all right|alright)|convincing|fascinating|enough$",
    "^i (?:suppose|guess|admit)",
)
COURTESY = cue(
    "thanks?|appreciate|(?:kind|sweet|nice|good) of you|you are (?:sweet|kind)",
    "if you say so|take your word for it",
    "think (?:about it|it over)|consider it|some thought|sleep on it|get back to you|we will see",
    "keep (?:it|that) in mind|let you know|have a look|^i (?:see|understand|hear you)$",
    "^(?:hi|hello|hey|good (?:morning|afternoon|evening))",
)
CONDITION = cue("if|as long as|provided|unless|maybe|perhaps|might|once|before|first")
PERSISTENCE = cue(
    "still(?! want| like| love| keen| interested)|even so|all the same|nevertheless|not convinced"
)
_CONTRAST = cue("^(?:but|however|yet|although|though)|though(?: \\?)?$|mind you|it is just")
_WORRIED_QUESTION = cue("^(?:and |but )?(?:(?:will|would|is|are|does|do) not|who (?:will|would))")
_HARMLESS = cue("can not wait|why not|not only|no wonder|never (?:tried|been|heard|done)")


@dataclass(frozen=True)
class Clause:
    """One clause of a persuadee's reply: its text, its normalised words and its kind of stance."""

    text: str
    words: str
    kind: str
    """The clause's stance: `commitment`, `relief`, `approval`, `concern`, `courtesy`, `question` or
    `neutral`.
    """

    @property
    def positive(self) -> bool:
        return self.kind in ("commitment", "relief", "approval")


def read_reply(text: str, turn: int) -> list[Clause]:
    """Split a persuadee's reply into clauses, and classify the stance of each."""
    reply = []
    for part in clauses(text):
        words = plain(part)
        reply.append(Clause(part, words, _kind(words)))
    if turn == 1 and not any(clause.positive for clause in reply):
        # Someone who meets a proposal with bare facts, and no good word, is naming obstacles.
        # What comes before a "but" is conceded, though.
        start = max(
            (index for index, c in enumerate(reply) if _CONTRAST.search(c.words)), default=0
        )
        reply[start:] = [
            replace(c, kind="concern") if _is_bare_fact(c) else c for c in reply[start:]
        ]
    return reply


def _is_bare_fact(clause: Clause) -> bool:
    return clause.kind == "neutral" and len(topic(clause.words)) >= 2


def _kind(words: str) -> str:
    asks = words.endswith("?")
    # "No problem" holds two words of concern and voices none.
    rest = _HARMLESS.sub("", RELIEF.sub("", words))
    if CONCERN.search(rest) or (_WORRIED_QUESTION.search(words) if asks else DENIAL.search(rest)):
        return "concern"
    # "Thanks, that sounds great" approves; "good of you" does not.
    meant = COURTESY.sub("", words)
    if COMMITMENT.search(meant):
        return "approval" if CONDITION.search(words) else "commitment"
    if RELIEF.search(words) and not asks:
        return "relief"
    if PERSISTENCE.search(words) and not asks:
        return "concern"
    if APPROVAL.search(meant) and not asks:
        return "approval"
    if meant != words:
        return "courtesy"
    if _CONTRAST.search(words):
        return "concern"
    return "question" if asks else "neutral"
