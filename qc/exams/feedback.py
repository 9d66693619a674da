"""A candidate's feedback sheet: one self-contained page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from annotate.output.files import replacing
from annotate.rounds.task_contents import card
from annotate.workspace.grades import Grade
from qc.exams.marks import BELIEF_RULE, Marked
from schemas.beliefs import Belief, BeliefState, advance
from schemas.dialogue import Values
from schemas.scheme import Scheme


def write_feedback(
    path: Path, name: str, scheme: Scheme, grade: Grade, paper: Sequence[Marked]
) -> None:
    """Write an HTML page that shows a candidate their answers beside the right ones."""

    def lines(question: Marked, values: Values) -> dict[str, list[str]]:
        states = {}
        for field in scheme.belief_fields:
            listed = question.asked.concerns_in(field.name)
            before = BeliefState(tuple(Belief(c.text, "negative", 0, c.id) for c in listed))
            states[field.name] = advance(before, question.task.turn, values.get(field.name))
        return card(scheme, values, states)

    source = Path(__file__).with_name("feedback.html.j2").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    context: dict[str, Any] = {"name": name, "scheme": scheme, "grade": grade, "paper": paper}
    with replacing(path) as partial:
        partial.write_text(template.render(context, lines=lines, rule=BELIEF_RULE), "utf-8")
