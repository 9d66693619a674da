"""An adjudicator's form: the competing answers with their differences marked, and a verdict."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from string import ascii_uppercase
from typing import Any
from xml.etree.ElementTree import Element

from annotate.rounds.task_contents import capital
from annotate.studio.screens.forms import Definitions, Form
from annotate.studio.screens.ledger import WholeDialogue
from annotate.studio.screens.markup import (
    State,
    at_position,
    choices,
    field_title,
    header,
    html,
    no_key,
    take_one,
    task_choices,
    view,
)
from annotate.workspace.questions import Card, DialogueDispute, Dispute, TurnDispute
from schemas.dialogue import Dialogue
from schemas.ledger import Ledger, wording
from schemas.scheme import Scheme


class VerdictForm(Form[Dispute]):
    """The form on which a judge picks one competing answer, edits a copy, or discards
    the dialogue.
    """

    def __init__(self, copy: Form[Any]) -> None:
        self._copy = copy

    def markup(self, definitions: Definitions) -> list[Element]:
        copy = view("tk-copy", *self._copy.markup(definitions))
        return [html("candidates", "$candidates"), verdict_line(), copy]

    def data(self, question: Dispute, turn: int) -> dict[str, Any]:
        competing = question.answers if isinstance(question, DialogueDispute) else question.cards
        copied = (
            "Write another"
            if question.copied is None
            else f"Edit a copy of {_letter(question.copied)}"
        )
        verdicts = [
            *task_choices(map(_name, range(len(competing))), "vbnm"),
            {"value": copied, "alias": "other", "hotkey": "o"},
            {"value": "Discard the dialogue", "alias": "discard", "hotkey": "shift+d"},
        ]
        if isinstance(question, DialogueDispute):
            # Ticking a slot leaves the focus outside its box, where typed words would be hotkeys.
            verdicts = [one | {"hotkey": no_key("verdict", one["alias"])} for one in verdicts]
        table = {"candidates": _table(question.cards)} if isinstance(question, TurnDispute) else {}
        return table | {"verdicts": verdicts} | self._copy.data(question, turn)

    def boxes(self, question: Dispute, turn: int) -> list[str]:
        return self._copy.boxes(question, turn)

    def write(self, value: Mapping[Any, Any], question: Dispute, turn: int) -> State:
        """Return the controls' state for a judge's answer. With no choice, only the
        copy is filled.
        """
        if value.get("choice") == "candidate":
            index = (
                value["answer"]
                if isinstance(question, DialogueDispute)
                else question.candidates.index(value["label"])
            )
            return {("choices", "verdict"): [str(index)]}
        copy = value if "turns" in value else value.get("values")
        state = self._copy.write(copy, question, turn) if copy else {}
        return state | {("choices", "verdict"): [value["choice"]] if "choice" in value else []}

    def read(self, state: State, question: Dispute, turn: int) -> dict[str, Any]:
        verdict = take_one(state, "verdict")
        if verdict == "other":
            copy = self._copy.read(state, question, turn)
            return {"choice": "other"} | (
                {"turns": copy["turns"]}
                if isinstance(question, DialogueDispute)
                else {"values": copy}
            )
        state.clear()  # The copy is hidden, and is no answer.
        if verdict == "discard":
            return {"choice": "discard"}
        if isinstance(question, DialogueDispute):
            return {
                "choice": "candidate",
                "answer": at_position(range(len(question.answers)), verdict),
            }
        return {"choice": "candidate", "label": at_position(question.candidates, verdict)}


class WholeVerdict(VerdictForm):
    """The form on which a judge settles a whole dialogue, seeing each answer's turns
    and concerns.
    """

    def __init__(self, scheme: Scheme) -> None:
        (self._field,) = scheme.belief_fields
        self._whole = WholeDialogue(scheme, copy=True)
        super().__init__(self._whole)

    def markup(self, definitions: Definitions) -> list[Element]:
        turns, ledger = self._whole.markup(definitions)
        return [turns, view("tk-ledgers", html("ledgers", "$ledgers"), ledger)]

    def data(self, question: Dispute, turn: int) -> dict[str, Any]:
        assert isinstance(question, DialogueDispute)
        field, last = self._field, max(question.asked)
        ledgers = [
            Ledger.of_track({n: values.get(field.name) for n, values in a.track.items()}, last)
            for a in question.answers
        ]
        shared = set.intersection(*({e.key() for e in ledger.entries} for ledger in ledgers))
        parts = []
        for index, ledger in enumerate(ledgers):
            parts.append(f"<h6>{escape(capital(field.concern))}s of {_name(index)}</h6>")
            for entry in ledger.entries:
                end = f"{field.resolved} at {entry.resolved}" if entry.resolved else "still open"
                turns = escape(f"{capital(field.raised)} at turn {entry.raised}, {end}")
                text = escape(entry.text) if entry.key() in shared else _marked(entry.text)
                parts.append(f"<p>{text}<br><small>{turns}</small></p>")
            if not ledger.entries:
                parts.append("<p>(none)</p>")
        return super().data(question, turn) | {"ledgers": f"<div>{''.join(parts)}</div>"}

    def rows(self, question: DialogueDispute, dialogue: Dialogue) -> Iterator[dict[str, Any]]:
        """Yield each turn's data for the screen, with the table of competing answers below its
        text.
        """
        for number, row in zip(question.asked, self._whole.rows(question, dialogue), strict=True):
            table = _table([answer.cards.get(number, {}) for answer in question.answers])
            yield row | {"html": f'<div class="tk-judged">{row["html"]}{table}</div>'}


def verdict_line() -> Element:
    """Return the row of radio buttons on which a judge gives the verdict."""
    verdict = choices("verdict", needed="Give a verdict.", value="$verdicts", showInline="true")
    return view("tk-card tk-line tk-needed tk-verdict", header("Verdict"), verdict)


def _table(cards: Sequence[Card]) -> str:
    """Return an HTML table of competing answers by field, with their differences highlighted."""
    head = "".join(f"<th>{_name(index)}</th>" for index in range(len(cards)))
    rows = []
    for field in dict.fromkeys(field for card in cards for field in card):
        cells = [card.get(field, [] if field == "flags" else ["(missing)"]) for card in cards]
        if not any(cells):
            continue
        kinds = [{*map(comparable, cell)} for cell in cells]
        shared = set.intersection(*kinds)
        texts = (
            "<br>".join(
                escape(line) if comparable(line) in shared else _marked(line) for line in cell
            )
            for cell in cells
        )
        style = "tk-same" if all(kind == shared for kind in kinds) else "tk-differs"
        joined = "".join(f"<td>{text}</td>" for text in texts)
        title = "Notes" if field == "flags" else field_title(field)  # It holds comments too.
        rows.append(f'<tr class="{style}"><th>{escape(title)}</th>{joined}</tr>')
    return f'<table class="tk-candidates"><tr><th></th>{head}</tr>{"".join(rows)}</table>'


def comparable(line: str) -> str:
    """Return a line without case and punctuation, for comparing, but keep a leading minus sign."""
    return f"-{wording(line)}" if line.startswith("-") else wording(line)


def _marked(text: str) -> str:
    return f"<mark>{escape(text)}</mark>"


def _letter(index: int) -> str:
    return ascii_uppercase[index % 26] * (1 + index // 26)


def _name(index: int) -> str:
    return f"Answer {_letter(index)}"
