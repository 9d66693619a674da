"""What the panel knows of a whole round: its fields, their options and their definitions."""

import json
from typing import Any, assert_never
from xml.etree.ElementTree import tostring

from annotate.rounds.task_contents import capital
from annotate.studio.screens.comparison import PREFERENCES
from annotate.studio.screens.controls import is_sparse
from annotate.studio.screens.layout import reference
from annotate.studio.screens.markup import FLAGS, TARGET, choice, choices, field_title, tag
from annotate.studio.screens.results import OPT_OUT
from annotate.workspace.rounds import Round
from guidelines.definitions import Definition
from guidelines.loader import Guidelines
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence

ANSWER = "answer"
"""The name of the item in an annotation's `result` that holds the panel's answer."""


def panel_screen(round_: Round, guidelines: Guidelines) -> str:
    """Return the labelling configuration of a round that the panel draws.

    Label Studio only stores it. The server's page reads the form from the attribute `panel`.
    """
    definitions = {} if round_.kind == "comparison" else guidelines.definitions(round_.declared)
    form = {
        "fields": _questions(round_)
        or [_control(field, definitions[field.name]) for field in round_.declared.fields],
        "flags": FLAGS,
        "definitions": reference(round_, definitions),
    }
    root = tag(
        "View",
        tag("Header", value="tomkit's panel draws this round. Open it from an annotator's link."),
        tag("Text", name=TARGET, value="$title"),
        tag(
            "View",
            tag("TextArea", name=ANSWER, toName=TARGET),
            choices(OPT_OUT, choice(OPT_OUT, "∅"), many=True),
            style="display: none",
        ),
        panel=json.dumps(form),
    )
    return tostring(root, encoding="unicode")


def _questions(round_: Round) -> list[dict[str, Any]]:
    """Return the criteria of a rating or the dimensions of a comparison, each as a choice."""
    rated = [
        {
            "name": criterion.key,
            "kind": "choice",
            "title": criterion.title,
            "question": criterion.question,
            "options": [_option(n, text) for n, text in enumerate(criterion.levels, 1)],
        }
        for criterion in round_.settings.criteria
    ]
    compared = [
        {
            "name": dimension.key,
            "kind": "choice",
            "title": dimension.title,
            "question": dimension.question,
            "options": [_option(value, title) for value, title in PREFERENCES.items()],
        }
        for dimension in round_.settings.dimensions
    ]
    return rated + compared


def _control(field: Field, definition: Definition) -> dict[str, Any]:
    """Describe a field to the module in `guard/panel/fields` that is named by its `kind`."""
    control: dict[str, Any] = {"name": field.name, "title": field_title(field.name)}
    control |= {key: True for key in ("carries", "optional") if getattr(field, key)}
    if field.per != "turn":
        control["title"] += (
            f" (of the whole {field.per})"
            if field.per == "dialogue"
            else " (of this speaker, in all their turns)"
        )
    match field:
        case Choice():
            options = [_option(o, field.describe(o), definition.of(o).text) for o in field.options]
            for option in options if field.groups else ():
                if group := field.group_of(option["value"]):
                    option["title"] = f"{group}: {option['title']}"
            ranking = (
                {"partOf": field.part_of, "distinct": field.distinct} if field.distinct else {}
            )
            return control | {"kind": "choice", "options": options} | ranking
        case Choices():
            options = [_option(o, o, definition.of(o).text) for o in field.options]
            return control | {"kind": "choices", "options": options, "allowNone": field.allow_none}
        case Scale():
            return control | {
                "kind": "scale",
                "items": [_option(i, capital(i), definition.of(i).text) for i in field.items],
                "levels": field.levels,
                "blankIsZero": is_sparse(field),
            }
        case Sentence():
            return control | {"kind": "sentence", "maxWords": field.max_words}
        case BeliefList():
            words = {"concern": field.concern, "resolved": field.resolved}
            return control | words | {"kind": "beliefs", "positive": field.positive}
        case Link():
            types = [_option(name, name, definition.of(name).text) for name in field.types]
            return control | {
                "kind": "link",
                "types": types,
                "quote": field.quote,
                "forward": field.forward,
            }
        case _:
            assert_never(field)


def _option(value: object, title: str, hint: str = "") -> dict[str, Any]:
    return {"value": value, "title": title, "hint": hint}
