"""Recording which public corpus the labels that were imported in format 1 came from.

Format 1 did not look and kept no file, so the stored labels are compared with the known corpora.
"""

from annotate.corpora.public_content import corpus_of_labels
from annotate.workspace.database import Workspace, to_json
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.label_history import last_stored
from annotate.workspace.labels import Author, authors
from schemas.dialogue import Example

_DIALOGUES_COMPARED = 200
"""The most dialogues of one author whose labels are compared with the public corpora."""
_LEAST_SHARE = 0.9
"""The share of the dialogues that must match a corpus. A few may have miscopied labels."""


def store_label_sources(workspace: Workspace) -> None:
    """Add `labels_of` to the details of every imported file's author that lacks it."""
    for author in authors(workspace).values():
        if "layout" in author.details and "labels_of" not in author.details:
            details = {**author.details, "labels_of": _public_corpus(workspace, author)}
            workspace.db.execute(
                "UPDATE authors SET details = ? WHERE id = ?", [to_json(details), author.id]
            )


def _public_corpus(workspace: Workspace, author: Author) -> str | None:
    """Return the catalogue's key of the corpus whose labels match an author's, or None."""
    rows = workspace.db.execute(
        "SELECT DISTINCT dialogue FROM labels WHERE author = ? LIMIT ?",
        [author.id, _DIALOGUES_COMPARED],
    ).fetchall()
    examples = []
    for (name,) in rows:
        labels = last_stored(workspace, name, author.id, None)
        values = {turn: label.stored for turn, label in labels.items()}
        examples.append(Example(get_dialogue(workspace, name), values))
    return corpus_of_labels(examples, share=_LEAST_SHARE)
