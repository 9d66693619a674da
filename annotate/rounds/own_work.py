"""Whose work a task puts up for rating or judging, so that it does not go to them."""

from collections.abc import Sequence

from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import authors, get_labels
from annotate.workspace.tasks import Content
from schemas.origins import Mode


def writers_shown(workspace: Workspace, contents: Sequence[Content]) -> set[str]:
    """Return the names of the annotators whose work some tasks on one dialogue rate or judge.

    A rated label of people's is the work of all who labelled the dialogue, since it is credited to
    one of those who agreed. A model's or a corpus's label is nobody's.
    """
    rated = {one.label for one in contents if one.mode == Mode.RATING and one.label}
    judged = {label for content in contents for label in content.candidates}
    if not rated and not judged:
        return set()
    names = {number: author.name for number, author in authors(workspace, "annotator").items()}
    parts = {part for one in get_labels(workspace, rated).values() for part in one.sources.values()}
    shown = get_labels(workspace, rated | parts | judged).values()
    writers = {label.author for label in shown} & names.keys()
    if rated and writers:
        dialogue = get_dialogue(workspace, contents[0].dialogue)
        writers.update(EvidenceReader(workspace, dialogue.scheme).tracks(dialogue))
    return {name for number, name in names.items() if number in writers}
