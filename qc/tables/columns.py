"""What a column of a ratings table holds, going by its title."""

from collections.abc import Sequence

from annotate.corpora.sheets import column_key

# Within a role, an earlier title wins: a table with `item` and `id` is keyed by `item`.
ROLES = {
    "item": (
        *("item", "itemid", "unit", "unitid", "task", "taskid", "subject", "subjectid"),
        *("turn", "turnid", "utteranceid", "instance", "sample", "sampleid", "case", "id"),
        *("index", "row", "unnamed0"),
    ),
    "annotator": (
        *("annotator", "annotatorid", "rater", "raterid", "coder", "coderid"),
        *("worker", "workerid", "judge", "reviewer"),
    ),
    "label": ("label", "rating", "score", "answer", "value", "code", "annotation", "category"),
    "field": ("field", "criterion", "dimension"),
    "dialogue": (
        *("dialogue", "dialogueid", "dialog", "dialogid", "conversation", "conversationid"),
    ),
}
REMARKS = frozenset(
    {"text", "utterance", "sentence", "comment", "comments", "note", "notes", "remarks", "date"}
    | {"time", "timestamp", "total", "sum", "mean", "average", "majority", "consensus", "final"}
)
"""Columns of a wide table that are no rater's."""
KNOWN = frozenset(title for titles in ROLES.values() for title in titles)


def find_roles(titles: Sequence[str]) -> dict[str, int]:
    """Role to the position of its column."""
    keys = [column_key(title) for title in titles]
    found = {role: [keys.index(n) for n in names if n in keys] for role, names in ROLES.items()}
    return {role: places[0] for role, places in found.items() if places}
