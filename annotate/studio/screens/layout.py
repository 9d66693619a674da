"""A round's screen and instructions, and each task as the server gets it."""

from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

import jinja2
from markdown_it import MarkdownIt

from annotate.rounds.format_1_answers import conventions_of
from annotate.rounds.scheme_changes import Changes
from annotate.rounds.task_contents import capital
from annotate.studio.screens.adjudication import WholeVerdict, verdict_line
from annotate.studio.screens.comparison import side_by_side
from annotate.studio.screens.forms import Form
from annotate.studio.screens.ledger import WholeDialogue
from annotate.studio.screens.markup import (
    FLAGS,
    TARGET,
    choice,
    choices,
    field_title,
    header,
    html,
    literal,
    no_key,
    paragraph,
    speech,
    tab_stop,
    tag,
    text_box,
    view,
)
from annotate.studio.screens.results import OPT_OUT, form_for, opening_result
from annotate.workspace.questions import (
    ComparisonQuestion,
    DialogueDispute,
    DialogueQuestion,
    TurnQuestion,
)
from annotate.workspace.rounds import Round
from annotate.workspace.task_records import RoundSettings
from annotate.workspace.tasks import Task
from guidelines.definitions import Definition
from guidelines.loader import Guidelines
from schemas.dialogue import Dialogue

MODEL_VERSION = "tomkit"
"""The model version under which all drafts are sent to Label Studio as predictions.

Label Studio fills in only predictions of the project's own version, so all runs share one.
"""
_HERE = Path(__file__).parent
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def screen(round_: Round, guidelines: Guidelines) -> str:
    """Return the XML that lays out a round's screen: the dialogue, the form and the definitions."""
    comparing = round_.kind == "comparison"
    definitions = {} if comparing else guidelines.definitions(round_.declared)
    style = Element("Style")
    style.text = (_HERE / "screen.css").read_text(encoding="utf-8")
    form = form_for(round_).markup(definitions)
    terms = view("tk-reference", html("definitions", literal(reference(round_, definitions))))
    comment = view("tk-comment tk-line", header("Comment"), text_box("comment"))
    top = [tag("Header", value="$title")]
    if conventions_of(round_).ledger:
        turns, ledger = form
        said = view("tk-setting", html(TARGET, f"${TARGET}"))
        side = [ledger, comment, tab_stop("end"), terms]
        parts = [view("tk-turns", said, turns), view("tk-side", *side)]
        top += [verdict_line()] if round_.kind == "adjudication" else []
    else:
        ticks = [choice(capital(f), key, alias=f) for f, key in zip(FLAGS, "xz", strict=True)]
        flags = view("tk-flags", choices("flags", *ticks, many=True, showInline="true"), comment)
        form += [flags, tab_stop("end")]
        dialogue = [
            view("tk-history", html("history", "$history")),
            view("tk-exchange", html(TARGET, f"${TARGET}")),
        ]
        parts = [view("tk-dialogue", *dialogue), view("tk-form", *form), terms]
        if comparing:  # Two responses need the width, so the definitions go below the form.
            setting = view("tk-setting", html("setting", "$setting"))
            parts = [view("tk-dialogue", setting, *dialogue), view("tk-form", *form, terms)]
    # Opting out hides the dialogue at once, and a hidden control is no longer required.
    unless_out = {
        "visibleWhen": "choice-unselected",
        "whenTagName": OPT_OUT,
        "whenChoiceValue": OPT_OUT,
    }
    top[1:] = [view("tk-middle tk-keyless", part, **unless_out) for part in top[1:]]
    opt_out = choice("Opt out of this dialogue", no_key(OPT_OUT), alias=OPT_OUT)
    top.append(view("tk-keyless", choices(OPT_OUT, opt_out, many=True)))
    columns = view(f"tk-columns tk-{round_.kind}", *parts, **unless_out)
    root = view("tk-screen", style, view("tk-top", *top), columns)
    indent(root)
    return tostring(root, encoding="unicode")


def reference(round_: Round, definitions: Mapping[str, Definition]) -> str:
    """Return the HTML of a round's criteria and definitions, each of which opens on a click."""
    fields = (_definition(field_title(one.title), one) for one in definitions.values())
    return "".join([*_terms(round_.settings), *fields])


def instructions(round_: Round, guidelines: Guidelines, *, mended: bool = False) -> str:
    """Return the HTML shown before a round's first task: any warning, how it works, the tutorial.

    `mended` says that the server adds tomkit's script to the page, which changes how keys work.
    """
    before, found, rest = guidelines.tutorial(round_.declared).partition("\n## Before you start\n")
    warning, heading, after = rest.partition("\n## ")
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "instructions"), trim_blocks=True
    )
    context = {
        "whole": conventions_of(round_).ledger,
        "beliefs": next(iter(round_.declared.belief_fields), None),
        "judging": round_.kind == "adjudication",
        "mended": mended,
        "panel": round_.settings.panel,
    }
    pages = (round_.kind, "panel" if round_.settings.panel else "all")
    parts = [
        found + warning,
        *(templates.get_template(f"{name}.md").render(context) for name in pages),
        "" if round_.kind == "comparison" else before + heading + after,  # Judges label nothing.
    ]
    return str(_MARKDOWN.render("\n\n".join(parts)))


def payload(
    round_: Round, task: Task, dialogue: Dialogue | None, group: str, changes: Changes
) -> dict[str, Any]:
    """Return a task as the JSON that Label Studio imports, without the question's private parts.

    A comparison has no `dialogue`, since its question holds all its text. `group` is the same for
    all of one person's tasks on a dialogue and its twins, and says nothing else. `changes`
    explains the fields that an outdated task asks again.
    """
    scheme, question, form = round_.declared, task.question.public(), form_for(round_)
    fault = f"{capital(question.returned.fault)}." if question.returned else ""
    notice = paragraph("tk-returned", "This came back to you", fault)
    for number, fields in changes.items():
        for name, sentences in fields.items():
            heading = f"Answer {name} again at turn {number}"
            notice += paragraph("tk-returned", heading, " ".join(sentences))
    data: dict[str, Any] = {"title": question.title}
    if isinstance(question, ComparisonQuestion):
        data |= side_by_side(scheme, question)
        data[TARGET] = notice + data[TARGET]
    else:
        assert dialogue is not None
        background = paragraph("tk-background", "Background", dialogue.background)
        if isinstance(question, DialogueQuestion):
            data |= {TARGET: f"<div>{notice}{background}</div>"}
            data |= {"turns": _rows(form, question, dialogue)}
        else:
            turn = dialogue.turn(task.turn)
            drafted = question.unsorted if isinstance(question, TurnQuestion) else ""
            unsorted = paragraph("tk-background", "Drafted beliefs", drafted)
            data[TARGET] = notice + speech(scheme, dialogue, turn.said) + unsorted
            data["history"] = f"<div>{background}{speech(scheme, dialogue, turn.history)}</div>"
    sent: dict[str, Any] = {
        "data": data | form.data(question, task.turn) | {"key": task.key, "group": group}
    }
    if result := opening_result(round_, task):
        sent["predictions"] = [{"model_version": MODEL_VERSION, "result": result}]
    return sent


def _rows(form: Form[Any], question: DialogueQuestion, dialogue: Dialogue) -> list[dict[str, Any]]:
    """Return the data of each turn's row on the screen of a whole dialogue."""
    if isinstance(question, DialogueDispute):
        assert isinstance(form, WholeVerdict)
        return list(form.rows(question, dialogue))
    assert isinstance(form, WholeDialogue)
    return list(form.rows(question, dialogue))


def _definition(title: str, definition: Definition) -> str:
    notes = [("Example", definition.example), ("Near miss", definition.near_miss)]
    text = "\n\n".join([definition.text, *(f"*{kind}:* {line}" for kind, line in notes if line)])
    values = "".join(_definition(capital(one.title), one) for one in definition.values.values())
    own = _details(title, text) if text or values else ""
    return own + (f'<div class="tk-values">{values}</div>' if values else "")


def _terms(settings: RoundSettings) -> Iterator[str]:
    for criterion in settings.criteria:
        levels = "".join(f"\n{n}. {text}" for n, text in enumerate(criterion.levels, 1))
        yield _details(criterion.title, f"{criterion.question}\n{levels}")
    for dimension in settings.dimensions:
        yield _details(dimension.title, dimension.guidance or dimension.question)


def _details(title: str, markdown: str) -> str:
    return f"<details><summary>{escape(title)}</summary>{_MARKDOWN.render(markdown)}</details>"
