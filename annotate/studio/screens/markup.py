"""The elements of a Label Studio labelling configuration, and what ticking and typing leave."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TypeVar
from xml.etree.ElementTree import Element

from annotate.rounds.task_contents import capital
from schemas.dialogue import Dialogue, Utterance
from schemas.scheme import Scheme

TARGET = "exchange"
"""The name of the screen's text element, to which Label Studio needs every control attached."""
FLAGS = ("ambiguous", "inconsistent")
"""The flags that an annotator can tick on a turn to mark it as doubtful."""

State = dict[tuple[str, str], list[str]]
"""What is ticked or typed on a screen, by ("choices" or "text", the control's name).

Empty controls may be absent.
"""
T = TypeVar("T")


def field_title(name: str) -> str:
    """Return a field's name as every screen spells it, so that `tone.warm` is "Tone: warm"."""
    return capital(name.replace(".", ": "))


class UnfinishedError(ValueError):
    """Raised for an answer that is incomplete in a way that its annotator can put right."""


def literal(text: str) -> str:
    """Escape dollar signs in a header or choice, where Label Studio would read `$5` as
    a variable.
    """
    return text.replace("$", "$\u2060")


def no_key(*unique: object) -> str:
    """Return a hotkey that no keyboard has, so that a stray key press cannot tick the choice."""
    return "∅" + "_".join(map(str, unique))


def tag(kind: str, /, *children: Element, **attributes: str) -> Element:
    element = Element(kind, attributes)
    element.extend(children)
    return element


def view(style: str, *children: Element, **attributes: str) -> Element:
    return tag("View", *children, className=style, **attributes)


def repeat(on: str, index: str, *children: Element) -> Element:
    """Return an element that repeats its children for each entry of the task's list `on`.

    In the children, the name given as `index`, in double braces, counts the entries from 0.
    """
    return tag("Repeater", *children, on=on, indexFlag="{{" + index + "}}")


def header(text: str) -> Element:
    return tag("Header", value=literal(text))


def html(name: str, value: str) -> Element:
    return tag("HyperText", name=name, value=value, inline="true", selectionEnabled="false")


def paragraph(style: str, title: str, text: str) -> str:
    """Return an HTML paragraph with a bold title and the escaped text, or nothing if no text."""
    if not text:
        return ""
    return f'<p class="{style}"><b>{escape(title)}:</b> {escape(text, quote=False)}</p>'


def speaker_title(scheme: Scheme, said: Utterance) -> str:
    """Return who says a message, with its strategies if the scheme shows those."""
    notes = [said.speaker] if said.name else []
    notes += said.strategy if scheme.context_strategy else ()
    return (said.name or capital(said.speaker)) + (f" ({', '.join(notes)})" if notes else "")


def speech(scheme: Scheme, dialogue: Dialogue, said: Iterable[Utterance]) -> str:
    """Return messages as HTML paragraphs, with their strategies if the scheme shows those."""

    def line(one: Utterance) -> str:
        opens = one.speaker == (dialogue.opener or scheme.roles[0])
        return paragraph(
            "tk-opening" if opens else "tk-reply", speaker_title(scheme, one), one.text
        )

    return "".join(map(line, said))


def choice(text: str, key: str, hint: str = "", alias: str | None = None) -> Element:
    optional = {"hint": literal(hint), "alias": alias}
    given = {name: value for name, value in optional.items() if value}
    return tag("Choice", value=literal(text), hotkey=key, **given)


def choices(
    name: str, *options: Element, many: bool = False, needed: str = "", **attributes: str
) -> Element:
    """Return a group of radio buttons, or of tick boxes if `many`.

    `needed` is the message that blocks Submit while nothing is chosen.
    """
    kind = "multiple" if many else "single-radio"
    attributes |= {"required": "true", "requiredMessage": literal(needed)} if needed else {}
    return tag("Choices", *options, name=name, toName=TARGET, choice=kind, **attributes)


def radios(
    name: str,
    titles: Mapping[str, str],
    *,
    keys: str = "",
    hints: Mapping[str, str] | None = None,
    needed: str = "",
) -> Element:
    """Return a row of radio buttons. `titles` has each button's caption, by the value it gives.

    A browser groups radios by their Choice's value. So all share one, which keeps the arrow keys
    within this row and makes it one stop for Tab.
    """
    options = []
    for at, (alias, title) in enumerate(titles.items()):
        key, hint = keys[at : at + 1] or no_key(name, at), (hints or {}).get(alias, "")
        options.append(choice(f"row {name}", key, hint, alias))
        options[-1].set("html", literal(escape(title)))
    return choices(name, *options, needed=needed, showInline="true")


def text_box(name: str) -> Element:
    """Return a text box that is saved when it loses focus.

    The task must have a prediction for the box, if only an empty one.
    """
    return tag(
        "TextArea",
        name=name,
        toName=TARGET,
        editable="true",
        transcription="true",
        rows="2",
        maxSubmissions="1",
        showSubmitButton="false",
    )


def tab_stop(name: str) -> Element:
    """Return an element that Tab can move to from a text box, since hotkeys are off
    inside boxes.
    """
    stop = '<span class="tk-stop" tabindex="0">Ctrl+Enter submits; Tab goes on</span>'
    return html(f"stop_{name}", stop)


def task_choices(texts: Iterable[str], keys: str) -> list[dict[str, str]]:
    """Return the task data for options that differ from task to task, each with a hotkey.

    An option's value in the answer is its position, which gives nothing away.
    """
    return [
        {"value": literal(text), "alias": str(at), "hotkey": keys[at : at + 1] or no_key(at)}
        for at, text in enumerate(texts)
    ]


def take_one(state: State, name: str, kind: str = "choices", title: str = "") -> str:
    """Remove a control's entry from `state` and return it. Raise ValueError unless it
    has just one.
    """
    given = state.pop((kind, name), [])
    if len(given) != 1:
        error = ValueError if given else UnfinishedError
        raise error(f"{title or name} needs one answer and has {len(given)}")
    return given[0]


def at_position(options: Sequence[T], alias: str) -> T:
    """Return the option whose index is the text `alias`, or raise ValueError if there is none."""
    by_alias = {str(at): option for at, option in enumerate(options)}
    if alias not in by_alias:
        raise ValueError(f"{alias!r:.80} was not on the screen")
    return by_alias[alias]


def take_lines(state: State, name: str) -> list[str]:
    """Remove a text box from `state`, and return its lines without blank ones and repeats."""
    typed = (line for text in state.pop(("text", name), []) for line in text.splitlines())
    return list(dict.fromkeys(" ".join(line.split()) for line in typed if line.strip()))


def take_flags(state: State, name: str) -> list[str]:
    """Remove the ticked flags from `state` and return them, or raise ValueError for
    unknown ones.
    """
    ticked = state.pop(("choices", name), [])
    if unknown := [flag for flag in ticked if flag not in FLAGS]:
        raise ValueError(f"{unknown[0]!r:.80} was not on the screen")
    return [flag for flag in FLAGS if flag in ticked]
