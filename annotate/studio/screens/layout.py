"""A round's screen and instructions, and each task as the server gets it."""

from collections.abc import Iterable, Iterator, Mapping
from html import escape
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from markdown_it import MarkdownIt

from annotate.studio.screens.forms import form_for
from annotate.studio.screens.markup import (
    TARGET,
    choice,
    choices,
    html,
    literal,
    paragraph,
    tag,
    text_box,
    view,
)
from annotate.studio.screens.results import FLAGS, OPT_OUT, to_result
from annotate.studio.screens.sides import side_by_side
from annotate.workspace.rounds import Round
from annotate.workspace.tasks import Task
from guidelines.definitions import Definition
from guidelines.loader import Guidelines
from schemas.dialogue import Dialogue, Utterance
from schemas.registry import get_scheme
from schemas.scheme import Scheme

MODEL_VERSION = "tomkit"
"""The stream fills in only predictions of the project's own version, so all runs share one."""
_HERE = Path(__file__).parent
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def screen(kind: str, scheme: Scheme, settings: Mapping[str, Any], guidelines: Guidelines) -> str:
    """The labelling configuration: the dialogue, the form and the definitions, side by side."""
    comparing = kind == "comparison"
    definitions = {} if comparing else guidelines.definitions(scheme)
    style = Element("Style")
    style.text = (_HERE / "screen.css").read_text(encoding="utf-8")
    flags = [choice(f.capitalize(), key, alias=f) for f, key in zip(FLAGS, "xz", strict=True)]
    dialogue = [
        view("tk-history", html("history", "$history")),
        view("tk-exchange", html(TARGET, f"${TARGET}")),
    ]
    form = [
        *form_for(kind, scheme, settings).markup(definitions),
        view(
            "tk-flags",
            choices("flags", *flags, many=True, showInline="true"),
            text_box("comment", "Why? Or any other comment", maxSubmissions="1"),
        ),
    ]
    terms = [*_criteria(settings), *_dimensions(settings), *map(_definition, definitions.values())]
    reference = view("tk-reference", html("definitions", literal("".join(terms))))
    if comparing:  # Two responses need the width, so the definitions go below the form.
        setting = view("tk-setting", html("setting", "$setting"))
        parts = [view("tk-dialogue", setting, *dialogue), view("tk-form", *form, reference)]
    else:
        parts = [view("tk-dialogue", *dialogue), view("tk-form", *form), reference]
    columns = view(
        "tk-columns tk-comparison" if comparing else "tk-columns",
        *parts,
        # Opting out hides the dialogue at once, and a hidden control is no longer required.
        visibleWhen="choice-unselected",
        whenTagName=OPT_OUT,
        whenChoiceValue=OPT_OUT,
    )
    opt_out = choices(OPT_OUT, choice("Opt out of this dialogue", alias=OPT_OUT), many=True)
    top = view("tk-top", tag("Header", value="$title"), opt_out)
    root = view("tk-screen", style, top, columns)
    indent(root)
    return tostring(root, encoding="unicode")


def instructions(kind: str, scheme: Scheme, guidelines: Guidelines) -> str:
    """HTML that opens before the first task: any warning, how this round works, the tutorial."""
    tutorial = guidelines.tutorial(scheme)
    before, found, rest = tutorial.partition("\n## Before you start\n")
    warning, heading, after = rest.partition("\n## ")
    parts = [
        found + warning,
        (_HERE / "instructions" / f"{kind}.md").read_text(encoding="utf-8"),
        (_HERE / "instructions" / "all.md").read_text(encoding="utf-8"),
        "" if kind == "comparison" else before + heading + after,  # Judges label nothing.
    ]
    return str(_MARKDOWN.render("\n\n".join(parts)))


def payload(round_: Round, task: Task, dialogue: Dialogue) -> dict[str, Any]:
    """A task for the server. It is made from `shown` and the dialogue, never from `secret`."""
    turn = dialogue.turn(task.turn)
    form = form_for(round_.kind, get_scheme(round_.scheme), round_.settings)
    background = paragraph("tk-background", "Background", dialogue.background)
    unsorted = paragraph("tk-background", "Drafted beliefs", task.shown.get("unsorted", ""))
    data = {
        "title": task.shown["title"],
        TARGET: _said(dialogue, [turn.opening, turn.reply]) + unsorted,
        "history": f"<div>{background}{_said(dialogue, turn.history)}</div>",
        "key": task.key,
    }
    sent: dict[str, Any] = {"data": data | form.data(task.shown, task.turn)}
    if prefill := task.shown.get("prefill"):
        result = to_result(round_, task, prefill)
        sent["predictions"] = [{"model_version": MODEL_VERSION, "result": result}]
    return sent


def comparison_payload(round_: Round, task: Task) -> dict[str, Any]:
    """The same for a comparison, whose `shown` holds all its text and no system's name."""
    texts = side_by_side(get_scheme(round_.scheme), task.shown)
    return {"data": {"title": task.shown["title"], **texts, "key": task.key}}


def _said(dialogue: Dialogue, utterances: Iterable[Utterance]) -> str:
    return "".join(
        paragraph(
            "tk-opening" if u.speaker == dialogue.opener else "tk-reply",
            u.speaker.capitalize() + (f" ({', '.join(u.strategy)})" if u.strategy else ""),
            u.text,
        )
        for u in utterances
    )


def _definition(definition: Definition) -> str:
    notes = [("Example", definition.example), ("Near miss", definition.near_miss)]
    text = "\n\n".join([definition.text, *(f"*{kind}:* {line}" for kind, line in notes if line)])
    values = "".join(map(_definition, definition.values.values()))
    title = definition.title[:1].upper() + definition.title[1:]
    return _details(title, text) + (f'<div class="tk-values">{values}</div>' if values else "")


def _criteria(settings: Mapping[str, Any]) -> Iterator[str]:
    for criterion in settings.get("criteria", ()):
        levels = "".join(f"\n{n}. {text}" for n, text in enumerate(criterion["levels"], 1))
        yield _details(criterion["title"], f"{criterion['question']}\n{levels}")


def _dimensions(settings: Mapping[str, Any]) -> Iterator[str]:
    for dimension in settings.get("dimensions", ()):
        yield _details(dimension["title"], dimension["guidance"] or dimension["question"])


def _details(title: str, markdown: str) -> str:
    return f"<details><summary>{escape(title)}</summary>{_MARKDOWN.render(markdown)}</details>"
