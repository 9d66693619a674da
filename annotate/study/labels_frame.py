"""A workspace's labels as a DataFrame."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import iter_dialogues, schemes_present
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import Author, authors, pretags_of, track_of
from annotate.workspace.outcomes import accepted_labels
from schemas.dialogue import Dialogue
from schemas.labels import Label
from schemas.scheme import Scheme

if TYPE_CHECKING:
    import pandas as pd

_FIRST = ("dialogue_id", "turn", "scheme", "split", "source", "annotator", "round", "accepted")


def labels_frame(
    *, workspace: str | Path = "workspace", scheme: str | None = None, accepted: bool = False
) -> "pd.DataFrame":
    """Return a workspace's labels as a DataFrame, with a row for each author's newest of a turn.

    The columns are `dialogue_id`, `turn`, `scheme`, `split`, `source`, `annotator` (a person's real
    name, else empty), `round` and `accepted`; then the turn's text, one for each field and
    `history`, as in a dataset. A pre-tag's `source` is `pretag:RUN`. `import_files` takes the frame
    back, with each dialogue as far as its last labelled turn.

    Args:
        workspace: The workspace's folder.
        scheme: Give only this scheme's labels.
        accepted: Give only the accepted labels.

    Example:
        >>> import annotate
        >>> _ = annotate.pretag_dialogues(["examples/persuasion.csv"], limit=1)
        >>> frame = annotate.labels_frame()
        >>> frame["dialogue_id"][0]
        'persuasion/bike-to-work'
    """
    import pandas as pd

    rows: list[dict[str, Any]] = []
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        known = authors(opened)
        for declared in schemes_present(opened, scheme):
            reader = EvidenceReader(opened, declared.name)
            for dialogue in iter_dialogues(opened, declared.name):
                rows += _rows(reader, declared, dialogue, known, accepted)
    columns = dict.fromkeys((*_FIRST, *(column for row in rows for column in row)))
    frame = pd.DataFrame(rows, columns=list(columns))
    # A gap would turn a column of whole numbers into floats.
    return frame.astype(dict.fromkeys(frame.select_dtypes(float), "Int64"))


def _rows(
    reader: EvidenceReader, scheme: Scheme, dialogue: Dialogue, known: dict[int, Author], only: bool
) -> list[dict[str, Any]]:
    chosen = list(accepted_labels(reader.workspace, dialogue.id, with_runs=True).values())
    ids = {label.id for label in chosen}
    rows = _track_rows(scheme, dialogue, chosen, known, accepted=True)
    others = [] if only else _other_labels(reader, dialogue)
    for _, group in groupby(others, lambda label: (label.author, label.round)):
        labels = list(group)
        shown = {label.turn for label in labels if label.id not in ids}
        own = _track_rows(scheme, dialogue, labels, known, accepted=False) if shown else []
        rows += [row for row in own if row["turn"] in shown]
    return sorted(rows, key=lambda row: row["turn"])


def _other_labels(reader: EvidenceReader, dialogue: Dialogue) -> list[Label]:
    """Return a dialogue's current labels from annotators, runs and imports, sorted by author."""
    evidence, workspace = reader.read(dialogue), reader.workspace
    labels = evidence.labels_by_round(reader.policy)
    for author in reader.authors.values():
        if author.kind == "run":
            labels += pretags_of(workspace, dialogue.id, author.id).values()
    labels += reader.imported_labels(dialogue)
    return sorted(labels, key=lambda label: (label.author, label.round or "", label.turn))


def _track_rows(
    scheme: Scheme,
    dialogue: Dialogue,
    labels: list[Label],
    known: dict[int, Author],
    accepted: bool,
) -> list[dict[str, Any]]:
    by_turn = {label.turn: label for label in labels}
    said = [
        {"speaker": one.name or one.speaker, "text": one.text, "role": one.speaker}
        for one in dialogue.utterances
    ]
    rows = []
    for row in scheme.rows(dialogue, track_of(labels), dict.fromkeys(by_turn, "")):
        if label := by_turn.get(row["turn"]):
            author = known[label.author]
            made = "pretag" if author.kind == "run" and not accepted else author.origin
            history = row.pop("history")
            row["source"] = f"{made}:{author.name.removeprefix('import:')}"
            row["annotator"] = author.name if author.kind == "annotator" else None
            about = {"scheme": scheme.name, "split": dialogue.split, "round": label.round}
            rows.append(about | {"accepted": accepted} | row)  # A field keeps its name.
            rows[-1]["history"] = said[: len(history)]
    return rows
