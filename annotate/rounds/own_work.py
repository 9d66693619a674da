"""Whose work a task puts up for rating or judging, so that it does not go to them."""

from collections.abc import Sequence

from annotate.workspace.database import Workspace
from annotate.workspace.label_history import all_labels
from annotate.workspace.labels import authors
from annotate.workspace.tasks import Content
from schemas.origins import Mode


def writers_shown(workspace: Workspace, contents: Sequence[Content]) -> set[str]:
    """Return the names of the annotators whose work some tasks on one dialogue rate or judge.

    A rated label of people's is the work of all who labelled the dialogue, since it is credited to
    one of those who agreed. A model's or a corpus's label is nobody's.
    """
    rated = {content.label for content in contents if content.mode == Mode.RATING}
    judged = {label for content in contents for label in content.candidates}
    if not rated and not judged:
        return set()
    names = {number: author.name for number, author in authors(workspace, "annotator").items()}
    labels = list(all_labels(workspace, contents[0].dialogue))
    rated |= {source for label in labels if label.id in rated for source in label.sources.values()}
    written = {label.id: names[label.author] for label in labels if label.author in names}
    if rated & written.keys():
        return set(written.values())
    return {name for label, name in written.items() if label in judged}
