"""The persuasion scheme of ToM-BPD (Ma et al.): strategies, beliefs and desire."""

from collections.abc import Iterator

from schemas.beliefs import BeliefState
from schemas.dialogue import Values
from schemas.fields import BeliefList, Choice, Choices
from schemas.scheme import Scheme

STRATEGY = Choices(
    name="strategy",
    about="opening",
    categories={
        "Socio-emotional": (
            "Affirmation and Reassurance",
            "Reflection of Feelings",
            "Personal Story",
        ),
        "Cognitive": (
            "Expression of Views",
            "Enhancement of Views",
            "Logical Appeal",
            "Giving Examples",
        ),
        "Interactive": ("Supplying Information", "Task Inquiry"),
    },
    aliases={
        "expression of view": "Expression of Views",
        "enhancement of view": "Enhancement of Views",
        "giving example": "Giving Examples",
    },
)
BELIEFS = BeliefList(name="beliefs")
DESIRE = Choice(
    name="desire", titles={-1: "unwilling", 0: "hesitant", 1: "willing"}, after=("beliefs",)
)


def desire_by_rule(state: BeliefState) -> int | None:
    """The rule of the paper's section IV-B, in which open concerns count. None if it is silent."""
    if not state.positive and not state.concerns:
        return None
    return int(bool(state.positive)) - int(bool(state.concerns))


def _rules(values: Values, state: BeliefState) -> Iterator[tuple[str, str]]:
    desire, expected = values.get("desire"), desire_by_rule(state)
    if None not in (desire, expected, values.get("beliefs")) and desire != expected:
        held = f"{len(state.positive)} positive beliefs and {len(state.concerns)} open concerns"
        yield "desire_against_beliefs", f"desire is {desire}, but {held} give {expected}"


PERSUASION = Scheme(
    name="persuasion",
    roles=("persuader", "persuadee"),
    text_columns=("persuader", "persuadee"),
    first_turn=1,
    fields=(STRATEGY, BELIEFS, DESIRE),
    rules=_rules,
)
