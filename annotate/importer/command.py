"""`annotate import`: read files into a workspace, all of them or none."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annotate.corpora.column_names import Naming
from annotate.corpora.files import as_text
from annotate.corpora.reading import start_reading
from annotate.corpora.sources import is_one_source, may_be_dataset
from annotate.importer.authors import Attribution
from annotate.importer.transaction import ImportResult as ImportResult
from annotate.importer.transaction import ImportTransaction
from annotate.workspace.database import DATABASE, open_workspace
from annotate.workspace.imported_files import CorpusCredit
from guidelines.builtin import SCHEMES
from schemas.errors import InputError
from schemas.identity import spell_split
from schemas.scheme import Scheme


def import_files(
    files: Any,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    split: str | None = None,
    labels: str | None = None,
    corpus: str | None = None,
    speakers: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    author: str | None = None,
    origin: str | None = None,
    citation: str | None = None,
    licence: str | None = None,
    config: str | None = None,
    judge: bool = False,
) -> ImportResult:
    """Import dialogues and labels. If a file cannot be read, raise InputError and change nothing.

    `files` is a file, a folder, a name on the Hub, a DataFrame or a `datasets.Dataset`, or several
    of them; `config` names a dataset's configuration. `corpus` names the corpus, and `citation`
    and `licence` go with it into every export. `speakers` and `columns` map a table's own names to
    ours.

    `labels` says what becomes of labels in the files: `accept`, `pretag` or `ignore`. Left out,
    they are accepted, but rows that say they are pre-tags stay so. Those of a person, named by
    `author` or in a column, wait for `qc accept`, unless `labels_frame` marks them as accepted.
    `origin` is `people` or `model`. With `judge`, the labels are a judge's verdicts on the answers
    that stand now: they settle disputes at the next `qc accept`, and never count as a rater's.
    """
    attribution = Attribution(labels, author, origin, judge)
    credit = CorpusCredit(citation=as_text(citation) or None, licence=as_text(licence) or None)
    split = spell_split(split) if split else None
    exists = (Path(workspace) / DATABASE).exists()
    given = [files] if is_one_source(files) else list(files)
    schemes = _schemes(workspace) if exists else SCHEMES
    brought = scheme not in schemes and any(map(may_be_dataset, given))
    naming = Naming(speakers or {}, columns or {}, None if brought else scheme, schemes)
    person = None if origin == "model" else author
    readings = [
        start_reading(
            one, naming, corpus, authored=bool(author) or judge, person=person, config=config
        )
        for one in given
    ]
    if not exists and all(reading.labels for reading in readings) and readings:
        raise InputError(
            f"{readings[0].corpus.file} holds labels and no dialogue, and there is no workspace "
            f"in {workspace}. Import the dialogues first, or name another with --workspace."
        )
    if not any(reading.holds(scheme) for reading in readings):
        raise InputError(f"The files hold no {scheme or 'usable'} dialogue. Name other files.")
    with open_workspace(workspace, create=True) as opened, opened.transaction():
        transaction = ImportTransaction(
            opened, attribution, scheme, split, credit, several_sources=len(readings) > 1
        )
        for reading in sorted(readings, key=lambda reading: bool(reading.labels)):
            transaction.take(reading)
        return transaction.finish()


def _schemes(workspace: str | Path) -> dict[str, Scheme]:
    with open_workspace(workspace) as opened:
        return {name: opened.scheme(name) for name in opened.schemes.names}
