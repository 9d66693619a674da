"""Summarising a persuasion turn by rules or with a model, as the TTBYS method needs.

A summary is written without seeing any later turn or any label.
"""

from dataclasses import replace

from annotate.llm.model import Model
from annotate.llm.protocol import Request
from annotate.pretag.builtin import BuiltinTagger
from annotate.pretag.taggers.requests import WINDOW, last_of, lines, messages, one_line
from annotate.privacy.speakers import with_numbered_speakers
from guidelines.builtin import BELIEFS, PERSUASION
from guidelines.loader import Guidelines
from schemas.beliefs import BeliefState
from schemas.dialogue import Dialogue
from schemas.errors import InputError

MAX_WORDS = 120
"""The most words that a model's summary of a turn may have."""
_RULEBOOK = "persuasion-1"
"""The rules that write summaries. Other rules would no longer match stored experience bases."""
_MOVES = {
    "Affirmation and Reassurance": "reassures y",
    "Reflection of Feelings": "reflects y's feelings",
    "Personal Story": "tells a personal story",
    "Expression of Views": "states a view",
    "Enhancement of Views": "presses an earlier view",
    "Logical Appeal": "reasons with y",
    "Giving Examples": "gives an example",
    "Supplying Information": "supplies information",
    "Task Inquiry": "asks about y's situation",
}


def summarize_by_rule(dialogue: Dialogue) -> dict[int, str]:
    """Return a summary of each turn by its number, written by the built-in tagger's rules alone."""
    scheme = replace(PERSUASION, rulebook=_RULEBOOK)
    (drafts,) = BuiltinTagger(schemes=[scheme]).tag([dialogue.replace(scheme=scheme.name)])
    states = BELIEFS.states(dialogue, {draft.turn: draft.values for draft in drafts})
    summaries = {}
    for draft in drafts:
        if draft.values["beliefs"] is None:  # The rules know only English, so the words must do.
            said = (_gist(utterance.text)[:120] for utterance in dialogue.turn(draft.turn).said)
            summaries[draft.turn] = "x says ({}). y replies ({}).".format(*said)
            continue
        moves = " and ".join(_MOVES[name] for name in draft.values["strategy"][:2])
        when = "To open, x" if draft.turn == 1 else "x"
        summaries[draft.turn] = f"{when} {moves}. y {_leaning(states[draft.turn], draft.turn)}."
    return summaries


def summary_template(guidelines: Guidelines, scheme: str) -> str:
    """Return the name of the scheme's summary prompt, or the built-in one's if it has none."""
    for name in (scheme, PERSUASION.name):
        if guidelines.has(template := f"{name}/prompts/summary.j2"):
            return template
    raise InputError(f"The scheme {scheme} has no prompts/summary.j2. Add one.")


def summary_request(
    guidelines: Guidelines, dialogue: Dialogue, number: int, max_tokens: int
) -> Request:
    """Return the request that asks a model to summarise turn `number` of a dialogue."""
    turn = with_numbered_speakers(dialogue).turn(number)
    system, user = guidelines.prompt(
        guidelines.schemes[summary_template(guidelines, dialogue.scheme).partition("/")[0]],
        "summary",
        background=one_line(dialogue.background),
        history=lines(last_of(turn.history, WINDOW)),
        exchange=lines((turn.opening, turn.reply)),
    )
    return Request(messages(system, user), max_tokens=max_tokens)


async def summarize_with(
    model: Model, guidelines: Guidelines, dialogue: Dialogue, number: int, max_tokens: int = 4096
) -> str:
    """Return a model's summary of one turn, or raise CallFailedError."""
    return await model.text(summary_request(guidelines, dialogue, number, max_tokens), _checked)


def _checked(text: str) -> str:
    if not 0 < len(text.split()) <= MAX_WORDS:
        raise ValueError("one or two sentences are needed")
    return one_line(text)


def _leaning(state: BeliefState, turn: int) -> str:
    """Return a phrase on how the persuadee reacts at this turn, such as "objects (...)"."""
    new = [concern for concern in state.concerns if concern.since_turn == turn]
    parts = []
    if state.resolved:
        parts.append("lets go of an earlier concern")
    if state.positive:
        parts.append(f"sees something in it ({_gist(state.positive[-1].text)})")
    if new:
        parts.append(f"objects ({_gist(new[-1].text)})")
    elif state.concerns:
        parts.append("has a concern that is still open")
    return ", and ".join(parts) or "takes no side"


def _gist(text: str) -> str:
    """Return the first 20 words of `text`, without full stops, question or exclamation marks."""
    return " ".join(text.translate(str.maketrans("", "", ".!?")).split()[:20])
