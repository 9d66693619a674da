"""Dialogues whose answers are known, for checks and for exams."""

from collections.abc import Iterator

from annotate.studio.planning.request import Request
from annotate.workspace.decisions import accepted_labels
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import track_of
from schemas.dialogue import Example, Values
from schemas.fields import Scale, Sentence, is_placeholder
from schemas.scheme import Scheme


def known_dialogues(request: Request, purpose: str) -> Iterator[tuple[Example, bool]]:
    """Wholly accepted dialogues in random order, each with whether people made its labels.

    Those that people labelled come first. Of twins, only one is given.
    """
    rows = request.workspace.db.execute(
        "SELECT d.id, d.twin_group, min(w.origin = 'people') AS people FROM accepted a "
        "JOIN dialogues d ON d.id = a.dialogue JOIN labels l ON l.id = a.label "
        "JOIN authors w ON w.id = l.author WHERE d.scheme = ? "
        "GROUP BY d.id HAVING count(*) >= d.turns",
        [request.scheme.name],
    ).fetchall()
    given: set[str] = set()
    for row in sorted(rows, key=lambda row: (not row["people"], request.draw(purpose, row["id"]))):
        if row["twin_group"] not in given:
            given.add(row["twin_group"])
            track = track_of(accepted_labels(request.workspace, row["id"]).values())
            yield Example(get_dialogue(request.workspace, row["id"]), track), bool(row["people"])


def is_whole(scheme: Scheme, values: Values) -> bool:
    """Whether every field has a value that an annotator could give. Beliefs are not looked at."""
    for field in scheme.fields:
        value = values.get(field.name)
        if field is scheme.carried:
            continue
        if value is None or value == []:
            return False
        if isinstance(field, Scale) and None in field.parse(value).values():
            return False
        if isinstance(field, Sentence) and is_placeholder(value):
            return False
    return True
