"""The titles by which the columns of a ratings table are recognised."""

import re

from annotate.input.sheets import column_key

_THINGS = ("document", "doc", "text", "sentence", "message", "example", "post", "image", "hit")
ROLES = {
    "item": (
        "item",
        "itemid",
        "unit",
        "unitid",
        "task",
        "taskid",
        "subject",
        "subjectid",
        "turn",
        "turnid",
        "utteranceid",
        "instance",
        "sample",
        "sampleid",
        "case",
        *(f"{thing}id" for thing in _THINGS),
        "id",
        "index",
        "row",
        "unnamed0",
    ),
    "annotator": (
        "annotator",
        "annotatorid",
        "rater",
        "raterid",
        "coder",
        "coderid",
        "worker",
        "workerid",
        "judge",
        "reviewer",
    ),
    "label": ("label", "rating", "score", "answer", "value", "code", "annotation", "category"),
    "field": ("field", "criterion", "dimension"),
    "dialogue": (
        "dialogue",
        "dialogueid",
        "dialog",
        "dialogid",
        "conversation",
        "conversationid",
    ),
}
"""The titles that mark a column as the item, annotator, label, field or dialogue, best first. """
KNOWN = frozenset(title for titles in ROLES.values() for title in titles)
QUOTED = {
    "text": ("text", "utterance", "sentence"),
    "comment": ("comment", "comments", "note", "notes", "remarks"),
}
"""The titles of the columns whose words the report's page shows beside an item's ratings."""
RESPONDENT = frozenset(
    {"timestamp", "starttime", "completiontime", "startdate", "enddate", "recordeddate"}
    | {"email", "emailaddress", "username", "respondent", "respondentid", "responseid"}
)
"""The titles of the columns that an online form adds about each person, such as a timestamp."""

_REMARKS = frozenset(
    {"text", "utterance", "sentence", "comment", "comments", "note", "notes", "remarks", "date"}
    | {"time", "timestamp", "total", "sum", "mean", "average", "avg", "median", "agreement"}
    | {"gold", "truth", "majority", "consensus", "final", "adjudicated", "agreed"}
)
_RATER = re.compile(r"(rater|annotator|coder|judge|worker|reviewer|observer|expert)\d*|r\d+")
_QUESTION = re.compile(r"(q|question|item|unit|case|subject)\d+$")


def words_of(title: str) -> list[str]:
    """Split a title into lower-case words, at punctuation, spaces and camelCase."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).casefold())


def is_remark(title: str) -> bool:
    """Tell whether a title marks notes, or results such as `label_gold` or `mean`."""
    return not _REMARKS.isdisjoint(words_of(title))


def names_a_rater(title: str) -> bool:
    """Tell whether a title begins like a rater's, such as `rater 1`, `coder_b` or `R2`."""
    return any(map(_RATER.fullmatch, words_of(title)[:1]))


def names_a_question(title: str) -> bool:
    """Tell whether a title is a numbered question or item, such as `Q1` or `item 12`."""
    return bool(_QUESTION.match(column_key(title)))
