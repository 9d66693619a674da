"""The elements of a Label Studio labelling configuration."""

from collections.abc import Iterable
from html import escape
from xml.etree.ElementTree import Element

TARGET = "exchange"
"""The object that every control is attached to."""
NO_KEY = "ctrl+alt+shift+f19"
"""A choice without a hotkey is given one at random, and then a stray key changes a label."""


def literal(text: str) -> str:
    """Text for a header or a choice, where Label Studio would read `$5` as a variable."""
    return text.replace("$", "$\u2060")


def tag(kind: str, /, *children: Element, **attributes: str) -> Element:
    element = Element(kind, attributes)
    element.extend(children)
    return element


def view(style: str, *children: Element, **attributes: str) -> Element:
    return tag("View", *children, className=style, **attributes)


def header(text: str) -> Element:
    return tag("Header", value=literal(text))


def html(name: str, value: str) -> Element:
    return tag("HyperText", name=name, value=value, inline="true", selectionEnabled="false")


def paragraph(style: str, title: str, text: str) -> str:
    """HTML that shows the text as it was typed."""
    if not text:
        return ""
    return f'<p class="{style}"><b>{escape(title)}:</b> {escape(text, quote=False)}</p>'


def choice(text: str, key: str = NO_KEY, hint: str = "", alias: str | None = None) -> Element:
    optional = {"hint": literal(hint), "alias": alias}
    given = {name: value for name, value in optional.items() if value}
    return tag("Choice", value=literal(text), hotkey=key, **given)


def choices(
    name: str, *options: Element, many: bool = False, needed: str = "", **attributes: str
) -> Element:
    """`needed` is the message that blocks Submit while nothing is chosen."""
    kind = "multiple" if many else "single-radio"
    attributes |= _required(needed)
    return tag("Choices", *options, name=name, toName=TARGET, choice=kind, **attributes)


def text_box(name: str, placeholder: str, needed: str = "", **attributes: str) -> Element:
    return tag(
        "TextArea",
        name=name,
        toName=TARGET,
        editable="true",
        showSubmitButton="false",
        placeholder=literal(placeholder),
        **({"rows": "1"} | attributes | _required(needed)),
    )


def listed(texts: Iterable[str], keys: str) -> list[dict[str, str]]:
    """Choices that come with a task. They answer with their position, which gives nothing away."""
    return [
        {"value": literal(text), "alias": str(at), "hotkey": keys[at : at + 1] or NO_KEY}
        for at, text in enumerate(texts)
    ]


def _required(message: str) -> dict[str, str]:
    return {"required": "true", "requiredMessage": message} if message else {}
