"""The elements of a Label Studio labelling configuration, and what ticking and typing leave."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TypeVar
from xml.etree.ElementTree import Element

from annotate.rounds.task_contents import capital
from schemas.dialogue import Dialogue, Utterance
from schemas.scheme import Scheme

TARGET = "exchange"
"""The object that every control is attached to."""
FLAGS = ("ambiguous", "inconsistent")

State = dict[tuple[str, str], list[str]]
"""What is ticked or typed, by ("choices" or "text", control name). Empty controls may be absent."""
T = TypeVar("T")


class UnfinishedError(ValueError):
    """An answer that the screen lets through, and that its author can mend."""


def literal(text: str) -> str:
    """Text for a header or a choice, where Label Studio would read `$5` as a variable."""
    return text.replace("$", "$\u2060")


def no_key(*unique: object) -> str:
    """A hotkey that no keyboard has. Without one, a stray key press could tick the choice."""
    return "∅" + "_".join(map(str, unique))


def tag(kind: str, /, *children: Element, **attributes: str) -> Element:
    element = Element(kind, attributes)
    element.extend(children)
    return element


def view(style: str, *children: Element, **attributes: str) -> Element:
    return tag("View", *children, className=style, **attributes)


def repeat(on: str, index: str, *children: Element) -> Element:
    """Once for each entry of the task's list `on`. `{{index}}` in them counts from 0."""
    return tag("Repeater", *children, on=on, indexFlag="{{" + index + "}}")


def header(text: str) -> Element:
    return tag("Header", value=literal(text))


def html(name: str, value: str) -> Element:
    return tag("HyperText", name=name, value=value, inline="true", selectionEnabled="false")


def paragraph(style: str, title: str, text: str) -> str:
    """HTML that shows the text as it was typed."""
    if not text:
        return ""
    return f'<p class="{style}"><b>{escape(title)}:</b> {escape(text, quote=False)}</p>'


def speech(scheme: Scheme, dialogue: Dialogue, said: Iterable[Utterance]) -> str:
    """Utterances as HTML. A strategy shows only where the scheme gives it as context."""

    def line(one: Utterance) -> str:
        notes = [one.speaker] if one.name else []
        notes += one.strategy if scheme.context_strategy else ()
        title = (one.name or capital(one.speaker)) + (f" ({', '.join(notes)})" if notes else "")
        opens = one.speaker == (dialogue.opener or scheme.roles[0])
        return paragraph("tk-opening" if opens else "tk-reply", title, one.text)

    return "".join(map(line, said))


def choice(text: str, key: str, hint: str = "", alias: str | None = None) -> Element:
    optional = {"hint": literal(hint), "alias": alias}
    given = {name: value for name, value in optional.items() if value}
    return tag("Choice", value=literal(text), hotkey=key, **given)


def choices(
    name: str, *options: Element, many: bool = False, needed: str = "", **attributes: str
) -> Element:
    """`needed` is the message that blocks Submit while nothing is chosen."""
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
    """One of `titles`, which are by answer.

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
    """Edited in place, so that leaving it saves it. It needs a prediction, if only an empty one."""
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
    """Hotkeys are off in every input, so Tab needs somewhere else to go."""
    stop = '<span class="tk-stop" tabindex="0">Ctrl+Enter submits; Tab goes on</span>'
    return html(f"stop_{name}", stop)


def task_choices(texts: Iterable[str], keys: str) -> list[dict[str, str]]:
    """Choices that come with a task. They answer with their position, which gives nothing away."""
    return [
        {"value": literal(text), "alias": str(at), "hotkey": keys[at : at + 1] or no_key(at)}
        for at, text in enumerate(texts)
    ]


def take_one(state: State, name: str, kind: str = "choices", title: str = "") -> str:
    """Take a control's single entry out of `state`."""
    given = state.pop((kind, name), [])
    if len(given) != 1:
        error = ValueError if given else UnfinishedError
        raise error(f"{title or name} needs one answer and has {len(given)}")
    return given[0]


def at_position(options: Sequence[T], alias: str) -> T:
    by_alias = {str(at): option for at, option in enumerate(options)}
    if alias not in by_alias:
        raise ValueError(f"{alias!r:.80} was not on the screen")
    return by_alias[alias]


def take_lines(state: State, name: str) -> list[str]:
    """Take a box's lines out of `state`, without blank ones and repeats."""
    typed = (line for text in state.pop(("text", name), []) for line in text.splitlines())
    return list(dict.fromkeys(" ".join(line.split()) for line in typed if line.strip()))


def take_flags(state: State, name: str) -> list[str]:
    ticked = state.pop(("choices", name), [])
    if unknown := [flag for flag in ticked if flag not in FLAGS]:
        raise ValueError(f"{unknown[0]!r:.80} was not on the screen")
    return [flag for flag in FLAGS if flag in ticked]
