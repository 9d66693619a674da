"""The screen of a comparison: two responses side by side, and a question for each dimension."""

from collections.abc import Mapping, Sequence
from itertools import takewhile, zip_longest
from typing import Any
from xml.etree.ElementTree import Element

from annotate.rounds.task_contents import capital
from annotate.studio.screens.forms import Form
from annotate.studio.screens.markup import TARGET, State, header, paragraph, radios, take_one, view
from annotate.workspace.questions import ComparisonQuestion
from guidelines.definitions import Definition
from guidelines.dimensions import Dimension
from schemas.scheme import Scheme

PREFERENCES = {"a": "A is better", "tie": "Tie", "b": "B is better"}
"""The choices that a judge has on each dimension of a comparison, with their captions."""
_KEYS = ("123", "qwe", "asd", "789", "uio", "jkl")
"""The three hotkeys of each dimension: three keyboard rows on the left, then on the right."""


class Preference(Form[ComparisonQuestion]):
    """The form on which a judge says, for each dimension, whether A or B is better or they tie."""

    def __init__(self, dimensions: Sequence[Dimension]) -> None:
        self._dimensions = dimensions

    def markup(self, definitions: Mapping[str, Definition]) -> list[Element]:
        def card(at: int, dimension: Dimension) -> Element:
            keys = _KEYS[at] if at < len(_KEYS) else ""
            needed = f"Judge {dimension.title}, which is marked red."
            control = radios(_name(dimension.key), PREFERENCES, keys=keys, needed=needed)
            question = view("tk-question", header(dimension.question))
            style = f"tk-card tk-dimension tk-needed{'' if keys else ' tk-keyless'}"
            return view(style, header(dimension.title), question, control)

        return [card(at, dimension) for at, dimension in enumerate(self._dimensions)]

    def write(self, value: Mapping[Any, Any], question: ComparisonQuestion, turn: int) -> State:
        return {("choices", _name(key)): [preference] for key, preference in value.items()}

    def read(self, state: State, question: ComparisonQuestion, turn: int) -> dict[str, Any]:
        preferences = {d.key: take_one(state, _name(d.key)) for d in self._dimensions}
        for key, preference in preferences.items():
            if preference not in PREFERENCES:
                raise ValueError(f"{key} has no verdict {preference!r:.80}")
        return preferences


def side_by_side(scheme: Scheme, question: ComparisonQuestion) -> dict[str, str]:
    """Return the HTML of a comparison's setting, history and two responses, by screen part.

    The messages that both histories share come once, and the rest stand in two columns.
    """

    def message(said: Sequence[str] | None) -> str:
        if said is None:
            return ""
        style = "tk-opening" if said[0] == scheme.roles[0] else "tk-reply"
        return paragraph(style, capital(said[0]), said[1])

    def columns(*cells: str) -> str:
        return f'<div class="tk-sides">{"".join(f"<div>{cell}</div>" for cell in cells)}</div>'

    first, second = question.sides
    rows = list(zip_longest(first.history, second.history))
    shared = [message(row[0]) for row in takewhile(lambda row: row[0] == row[1], rows)]
    apart = [columns(*map(message, row)) for row in rows[len(shared) :]]
    told = {"Goal": question.goal, "Background": question.background}
    setting = [paragraph("tk-background", title, text) for title, text in told.items()]
    responses = (
        paragraph("tk-response", f"Response {letter}", side.response)
        for letter, side in zip("AB", question.sides, strict=True)
    )
    return {
        "setting": f"<div>{''.join(setting)}</div>",
        "history": f"<div>{''.join(shared + apart)}</div>",
        TARGET: columns(*responses),
    }


def _name(key: str) -> str:
    """Return the name of a dimension's control, with a prefix so that it clashes with no other."""
    return f"better_{key}"
