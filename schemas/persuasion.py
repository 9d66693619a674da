"""The rules of ToM-BPD (Ma et al.), which tie desire to the beliefs in force."""

from collections.abc import Iterator

from schemas.beliefs import BeliefState
from schemas.dialogue import Values
from schemas.scheme import Rules


def desire_by_rule(state: BeliefState) -> int | None:
    """Return the desire that the beliefs imply: 1 if all are positive, -1 if all are concerns.

    With both kinds it is 0, and with no beliefs None. This is the rule of the ToM-BPD paper's
    section IV-B, in which concerns that are still open count.
    """
    if not state.positive and not state.concerns:
        return None
    return int(bool(state.positive)) - int(bool(state.concerns))


def _rules(values: Values, state: BeliefState) -> Iterator[tuple[str, str]]:
    desire, expected = values.get("desire"), desire_by_rule(state)
    if None not in (desire, expected, values.get("beliefs")) and desire != expected:
        held = f"{len(state.positive)} positive beliefs and {len(state.concerns)} open concerns"
        yield "desire_against_beliefs", f"desire is {desire}, but {held} give {expected}"


_NEEDS = {"beliefs": (), "desire": (-1, 0, 1)}

RULES = Rules(_rules, _NEEDS, {"desire": lambda state: desire_by_rule(state) or 0})
"""The persuasion scheme's rules, under which desire is computed from the beliefs held."""
RULES_1 = Rules(_rules, _NEEDS, always_chooses=True)
