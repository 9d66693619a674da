"""`annotate import`: reading files into a workspace. If one file fails, nothing is stored."""

import dataclasses
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from annotate.corpora.column_names import Naming
from annotate.corpora.reading import start_reading
from annotate.corpora.sources import is_one_source, loose_files, may_be_dataset
from annotate.importer.authors import Attribution
from annotate.importer.result import ImportResult as ImportResult
from annotate.importer.transaction import ImportTransaction
from annotate.input.files import as_text
from annotate.privacy.outgoing import Outgoing
from annotate.workspace.database import DATABASE, open_workspace
from annotate.workspace.dialogues import stored_ids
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
    messages: str | None = None,
    separator: str | None = None,
    order: str | None = None,
    encoding: str | None = None,
    replace: bool = False,
    dry_run: bool = False,
    saw: str | None = None,
) -> ImportResult:
    """Import dialogues, and any labels that come with them, into a workspace.

    Args:
        files: A file, a folder, a dataset's name on the Hub, a DataFrame or a `datasets.Dataset`,
            or a list of them.
        workspace: The workspace's folder. It is created if it does not exist.
        scheme: The scheme to read the dialogues under. Dialogues of other schemes are skipped.
        split: The split for all the dialogues: `train`, `validation` or `test`.
        labels: What becomes of the files' labels: `accept`, `pretag` or `ignore`. By default they
            are accepted, but rows that say they are pre-tags stay so. The labels of a person, named
            by `author` or in a column, wait for `qc accept`, unless `labels_frame` marked them as
            accepted.
        corpus: The corpus's name, with which each dialogue's id begins.
        speakers: The role of each speaker that a table calls something else.
        columns: The standard column or field that each of a table's own titles stands for.
        author: The name of the person or model that made the labels.
        origin: Whether `people` or a `model` made the labels.
        citation: The corpus's citation, which goes into every export.
        licence: The corpus's licence, which goes into every export.
        config: The configuration to read, if a Hugging Face dataset has several.
        judge: Whether the labels are a judge's verdicts on the annotators' current answers. Those
            settle disputes at the next `qc accept`, and never count as an annotator's labels.
        messages: The path to a nested list of messages, such as `sessions.log`, or the column that
            holds a transcript.
        separator: The text between the messages of such a transcript, if they are not lines.
        order: The column to sort each dialogue's messages by, or `file` to keep them as they stand.
        encoding: The encoding of text files, such as `cp1252`, if it is not UTF-8.
        replace: Whether to correct the words of stored dialogues that have the same ids. Labels are
            kept where their turns still match.
        dry_run: Whether to store nothing, and return the first dialogue as `preview`.
        saw: What a person's table showed when they got it: `nothing`, which makes their work blind,
            or `drafts`. The sheets that tomkit writes say so themselves.

    Raises:
        InputError: If a file cannot be read. Nothing is then stored.

    Example:
        >>> import annotate
        >>> result = annotate.import_files("examples/persuasion.csv", workspace="study")
        >>> result.ids[0]
        'persuasion/bike-to-work'
        >>> annotate.import_files("examples/persuasion.csv", workspace="study").new
        0
    """
    attribution = Attribution(labels, author, origin, judge, saw)
    credit = CorpusCredit(citation=as_text(citation) or None, licence=as_text(licence) or None)
    split = spell_split(split) if split else None
    exists = (Path(workspace) / DATABASE).exists()
    named = [files] if is_one_source(files) else list(files)
    given = [file for one in named for file in loose_files(one)]
    schemes = _schemes(workspace) if exists else SCHEMES
    brought = scheme not in schemes and any(map(may_be_dataset, given))
    naming = Naming(
        speakers or {},
        columns or {},
        None if brought else scheme,
        schemes,
        messages=messages,
        separator=separator,
        order=order,
        encoding=encoding,
    )
    person = None if origin == "model" else author
    readings = [
        start_reading(
            one,
            naming,
            corpus,
            authored=bool(author) or judge,
            person=person,
            config=config,
            any_stored=partial(_any_stored, workspace) if exists else None,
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
    with ExitStack() as stack:
        if dry_run and not exists:
            workspace = stack.enter_context(TemporaryDirectory())
        opened = stack.enter_context(open_workspace(workspace, create=True))
        stack.enter_context(opened.transaction())
        transaction = ImportTransaction(
            opened,
            attribution,
            scheme,
            split,
            credit,
            several_sources=len(readings) > 1,
            replace=replace,
        )
        for reading in sorted(readings, key=lambda reading: bool(reading.labels)):
            transaction.take(reading)
        result = transaction.finish()
        if not dry_run:
            return result
        opened.db.rollback()
        return dataclasses.replace(result, preview=transaction.preview)


def _schemes(workspace: str | Path) -> dict[str, Scheme]:
    with open_workspace(workspace) as opened:
        return {name: opened.scheme(name) for name in opened.schemes.names}


def _any_stored(workspace: str | Path, ids: Collection[str]) -> bool:
    """Tell whether one of `ids` is a stored dialogue's, as the workspace or an export spells it."""
    with open_workspace(workspace) as opened:
        return bool(stored_ids(opened, map(Outgoing(opened).stored_id, ids)))
