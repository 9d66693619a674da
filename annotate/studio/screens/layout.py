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
    tag,
    text_box,
    view,
)
from annotate.studio.screens.results import FLAGS, OPT_OUT, to_result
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
    definitions = guidelines.definitions(scheme)
    style = Element("Style")
    style.text = (_HERE / "screen.css").read_text(encoding="utf-8")
    flags = [choice(f.capitalize(), key, alias=f) for f, key in zip(FLAGS, "xz", strict=True)]
    reference = [*_criteria(settings), *map(_definition, definitions.values())]
    columns = view(
        "tk-columns",
        view(
            "tk-dialogue",
            view("tk-history", html("history", "$history")),
            view("tk-exchange", html(TARGET, f"${TARGET}")),
        ),
        view(
            "tk-form",
            *form_for(kind, scheme, settings).markup(definitions),
            view(
                "tk-flags",
                choices("flags", *flags, many=True, showInline="true"),
                text_box("comment", "Why? Or any other comment", maxSubmissions="1"),
            ),
        ),
        view("tk-reference", html("definitions", literal("".join(reference)))),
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
        before + heading + after,
    ]
    return str(_MARKDOWN.render("\n\n".join(parts)))


def payload(round_: Round, task: Task, dialogue: Dialogue) -> dict[str, Any]:
    """A task for the server. It is made from `shown` and the dialogue, never from `secret`."""
    turn = dialogue.turn(task.turn)
    form = form_for(round_.kind, get_scheme(round_.scheme), round_.settings)
    background = _paragraph("tk-background", "Background", dialogue.background)
    unsorted = _paragraph("tk-background", "Drafted beliefs", task.shown.get("unsorted", ""))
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


def _said(dialogue: Dialogue, utterances: Iterable[Utterance]) -> str:
    return "".join(
        _paragraph(
            "tk-opening" if u.speaker == dialogue.opener else "tk-reply",
            u.speaker.capitalize() + (f" ({', '.join(u.strategy)})" if u.strategy else ""),
            u.text,
        )
        for u in utterances
    )


def _paragraph(style: str, title: str, text: str) -> str:
    if not text:
        return ""
    return f'<p class="{style}"><b>{escape(title)}:</b> {escape(text, quote=False)}</p>'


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


def _details(title: str, markdown: str) -> str:
    return f"<details><summary>{escape(title)}</summary>{_MARKDOWN.render(markdown)}</details>"
