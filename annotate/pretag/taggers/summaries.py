"""TTBYS's summary of a persuasion turn. It sees nothing after its turn, and no label."""

from annotate.llm.model import Model
from annotate.llm.protocol import Request
from annotate.pretag.builtin import BuiltinTagger
from annotate.pretag.taggers.requests import lines, messages, one_line
from annotate.privacy.speakers import with_numbered_speakers
from guidelines.builtin import PERSUASION
from guidelines.folder import built_in_folder
from guidelines.loader import Guidelines
from schemas.beliefs import BeliefState
from schemas.dialogue import Dialogue
from schemas.errors import InputError

MAX_WORDS = 120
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
    """Each turn's summary, from the built-in tagger's rules. Nothing in it is fitted."""
    # Experience bases are searched by these words, so they stay those of the first rulebook.
    first = built_in_folder("persuasion-1").scheme
    (drafts,) = BuiltinTagger(schemes=[first]).tag([dialogue.replace(scheme=first.name)])
    states = PERSUASION.states(dialogue, {draft.turn: draft.values for draft in drafts})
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
    """The scheme's own prompt for summaries, or else that of the built-in scheme."""
    for name in (scheme, PERSUASION.name):
        if guidelines.has(template := f"{name}/prompts/summary.j2"):
            return template
    raise InputError(f"The scheme {scheme} has no prompts/summary.j2. Add one.")


def summary_request(
    guidelines: Guidelines, dialogue: Dialogue, number: int, max_tokens: int
) -> Request:
    turn = with_numbered_speakers(dialogue).turn(number)
    system, user = guidelines.prompt(
        guidelines.schemes[summary_template(guidelines, dialogue.scheme).partition("/")[0]],
        "summary",
        background=one_line(dialogue.background),
        history=lines(turn.history),
        exchange=lines((turn.opening, turn.reply)),
    )
    return Request(messages(system, user), max_tokens=max_tokens)


async def summarize_with(
    model: Model, guidelines: Guidelines, dialogue: Dialogue, number: int, max_tokens: int = 4096
) -> str:
    """One turn's summary by a model, or CallFailedError."""
    return await model.text(summary_request(guidelines, dialogue, number, max_tokens), _checked)


def _checked(text: str) -> str:
    if not 0 < len(text.split()) <= MAX_WORDS:
        raise ValueError("one or two sentences are needed")
    return one_line(text)


def _leaning(state: BeliefState, turn: int) -> str:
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
    """A clause without the marks that would end the summary's sentence."""
    return " ".join(text.translate(str.maketrans("", "", ".!?")).split()[:20])
