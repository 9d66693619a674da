"""The record of imported files, and of each corpus's citation, licence and public source."""

import json
from collections.abc import Iterable
from pathlib import Path

from annotate.corpora.corpus import Corpus
from annotate.workspace.database import Workspace, now, to_json
from schemas.published import RecordedCorpus

CorpusCredit = RecordedCorpus


def record_source(workspace: Workspace, corpus: Corpus, names: Iterable[str]) -> None:
    """Record an imported file's checksum, name and layout under each of the corpora in `names`."""
    file = "" if corpus.personal else Path(corpus.file).name
    workspace.db.executemany(
        "INSERT OR IGNORE INTO sources (sha256, corpus, file, layout, imported_at) "
        "VALUES (?, ?, ?, ?, ?)",
        [(corpus.sha256, name, file, corpus.layout, now()) for name in names],
    )
    if corpus.named_by_folder:
        workspace.db.execute("INSERT OR IGNORE INTO unnamed_corpora VALUES (?)", [corpus.name])


def corpora_in_layout(workspace: Workspace, layout: str) -> set[str]:
    """Return the names of the corpora into which a file of this layout was imported."""
    rows = workspace.db.execute("SELECT corpus FROM sources WHERE layout = ?", [layout])
    return {row[0] for row in rows}


def add_credit(workspace: Workspace, name: str, credit: CorpusCredit) -> None:
    """Store a corpus's citation, its licence and the public corpora that it was recognised as.

    A new citation or licence replaces the earlier one. Public corpora are added to those known.
    """
    old = corpus_credits(workspace).get(name, CorpusCredit())
    public = sorted({*old.public, *credit.public})
    new = (to_json(public), credit.citation or old.citation, credit.licence or old.licence)
    if (public, *new[1:]) != (sorted(old.public), old.citation, old.licence):
        workspace.db.execute("INSERT OR REPLACE INTO corpora VALUES (?, ?, ?, ?)", [name, *new])


def corpus_credits(workspace: Workspace) -> dict[str, CorpusCredit]:
    """Return each corpus's citation, licence and public sources, by name, where any is known."""
    return {
        name: CorpusCredit(public=json.loads(public), citation=citation, licence=licence)
        for name, public, citation, licence in workspace.db.execute(
            "SELECT name, public, citation, licence FROM corpora ORDER BY name"
        )
    }
