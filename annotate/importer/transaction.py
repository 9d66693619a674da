"""The order of one import: each source's dialogues, their labels, and last their splits."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from annotate.corpora import turn_table
from annotate.corpora.column_names import CHOSEN_ANSWER
from annotate.corpora.corpus import Corpus, ReadDialogue, ReadLabels, UnusableError
from annotate.corpora.dialogue_rows import DialogueRows
from annotate.corpora.exported_dataset import PublishedDataset, accepted_track
from annotate.corpora.notices import ImportNotice, gravest_first
from annotate.corpora.public_content import corpus_of_words
from annotate.corpora.reading import LABELS, REVIEW, OpenCorpus
from annotate.corpora.spool import Spool
from annotate.importer.authors import Attribution
from annotate.importer.datasets import Replay, adopt_scheme
from annotate.importer.dialogues import DialogueWriter
from annotate.importer.labels import ImportedLabels
from annotate.importer.matching import REMOVED, DialogueMatcher
from annotate.importer.preview import Preview, preview_of
from annotate.importer.quoted_words import rows_with_stored_words
from annotate.importer.redacted_labels import label_masker
from annotate.importer.result import ImportResult
from annotate.importer.reviews import Review
from annotate.importer.verdicts import store_verdict
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import (
    get_dialogue,
)
from annotate.workspace.erasures import Erasures
from annotate.workspace.imported_files import CorpusCredit, add_credit, record_source
from annotate.workspace.near_copies import record_near_copies
from annotate.workspace.splits import settle_splits
from schemas.dialogue import Dialogue
from schemas.errors import InputError


class ImportTransaction:
    """Writes the sources of one import to the workspace, one dialogue at a time.

    Call `take` for each source and then `finish`, all inside one database transaction.
    """

    def __init__(
        self,
        workspace: Workspace,
        attribution: Attribution,
        only: str | None,
        split: str | None,
        credit: CorpusCredit,
        *,
        several_sources: bool,
        replace: bool = False,
    ) -> None:
        self.workspace, self.attribution = workspace, attribution
        self._only, self._split, self._credit = only, split, credit
        self.erasures = Erasures(workspace)
        self.labelling = ImportedLabels(workspace, self.erasures)
        self._matcher = DialogueMatcher(workspace, self.erasures, only)
        self._writer = DialogueWriter(workspace, replace=replace)
        self._corpora: list[Corpus] = []
        self._several_sources = several_sources
        self._waiting: Spool[tuple[int, ReadLabels]] = Spool()
        """The labels that wait until all files are read, each with its file's position."""
        self._turns: dict[str, int] = {}
        self._outcomes: dict[str, str] = {}
        self._wanted: dict[str, str] = {}
        self.preview: Preview | None = None

    def take(self, reading: OpenCorpus) -> None:
        """Store one source's dialogues, store or set aside its labels, and record the source."""
        corpus = reading.corpus
        self._corpora.append(corpus)
        if self.attribution.judge and (reading.dataset or corpus.layout == REVIEW):
            raise InputError(
                f"{corpus.file} is not a table of verdicts. Write one with `qc disputes --sheet`."
            )
        if reading.labels and CHOSEN_ANSWER in reading.labels.titles and not self.attribution.judge:
            raise InputError(
                f"{corpus.file} is a sheet of disputes. Add --judge, so that its labels are "
                "verdicts and its author is not counted as a rater."
            )
        if self.attribution.saw and (reading.dataset or corpus.layout == REVIEW):
            raise InputError(f"{corpus.file} records what its authors saw. Leave out --saw.")
        if corpus.went_out_blank and self.attribution.names_nobody and not corpus.personal:
            raise InputError(
                f"{corpus.file} is an annotator's sheet. Say whose it is with --author NAME."
            )
        if reading.labels:
            dialogues = self._take_label_table(reading.labels)
        elif reading.dataset:
            dialogues = self._take_dataset(corpus, reading.dataset)
        else:
            dialogues = self._take_entries(corpus, reading.entries)
        found: dict[str, set[str | None]] = {}
        for dialogue in dialogues:
            found.setdefault(dialogue.corpus, {corpus.public}).add(corpus_of_words(dialogue))
        self._matcher.add_corpora(found)
        record_source(self.workspace, corpus, found)
        for name, keys in found.items():
            if reading.dataset and name in reading.dataset.manifest.corpora:
                add_credit(self.workspace, name, reading.dataset.manifest.corpora[name])
            public = [key for key in keys if key]
            add_credit(self.workspace, name, self._credit.model_copy(update={"public": public}))

    def finish(self) -> ImportResult:
        """Store the labels set aside, settle the splits, and return the import's summary."""
        for name, waiting in self._waiting.drain():
            self._store_labels(name, [(self._corpora[source], work) for source, work in waiting])
        self.labelling.modes.warn_of_people_apart()
        for corpus in self._corpora:
            corpus.finish()
        fresh = {name for name, outcome in self._outcomes.items() if outcome != "known"}
        copies = record_near_copies(self.workspace, fresh)
        moves = settle_splits(self.workspace.db, self._wanted)
        warnings = [notice for corpus in self._corpora for notice in corpus.warnings]
        # A dialogue that left or missed the test split may be learned from, so that comes first.
        moves.sort(key=lambda move: move.instead_of != "test")
        warnings[:0] = [ImportNotice(move.dialogue, move.reason, "split") for move in moves]
        warnings += [self._near_copy_notice(name, other) for name, other in copies]
        counts, labelling = Counter(self._outcomes.values()), self.labelling
        return ImportResult(
            dialogues=len(self._turns),
            turns=sum(self._turns.values()),
            new=counts["new"],
            extended=counts["extended"],
            labels=labelling.turns,
            findings=dict(sorted(labelling.findings.items())),
            skipped=gravest_first(notice for c in self._corpora for notice in c.skipped),
            warnings=gravest_first(warnings),
            ids=list(self._turns),
            accepted=labelling.accepted,
            annotators=dict(labelling.annotators),
            runs=dict(labelling.runs),
            verdicts=labelling.verdicts,
            replaced=counts["replaced"],
            blind=labelling.blind,
            unattributed=labelling.unattributed,
            first_findings=dict(sorted(labelling.first_findings.items())),
        )

    def _near_copy_notice(self, name: str, other: str) -> ImportNotice:
        own, theirs = (get_dialogue(self.workspace, one).split for one in (name, other))
        split = "shares its split" if own == theirs else f"is in {own} and not {theirs}, as named"
        reason = (
            f"it is a near copy of {other}, and {split}; both are kept, so to correct a dialogue, "
            "import it with the same --corpus and --replace"
        )
        return ImportNotice(name, reason, "split")

    def _take_entries(self, corpus: Corpus, entries: Iterable[ReadDialogue]) -> Iterator[Dialogue]:
        for entry in entries:
            with corpus.skipping(f"{corpus.file}, {entry.dialogue.id}"):
                yield self._take_entry(corpus, entry)

    def _take_dataset(self, corpus: Corpus, dataset: PublishedDataset) -> Iterator[Dialogue]:
        workspace, use = self.workspace, self.attribution.use
        if not corpus.keeps_ids:
            raise InputError(f"{corpus.file} has its own ids. Leave out --corpus.")
        if use in (None, "accept") and (self.attribution.author or self.attribution.origin):
            raise InputError(f"{corpus.file} names its authors. Leave out --author and --origin.")
        replay = None
        if use in (None, "accept"):
            replay = Replay(workspace, self.erasures, self.labelling, corpus, dataset)
        for name in dataset.manifest.schemes:
            if self._only not in (None, name):
                corpus.skip(corpus.file, f"its {name} dialogues are not {self._only}", "scheme")
                continue
            versions = adopt_scheme(workspace, dataset, name)
            for recorded in dataset.dialogues(name, versions):
                if recorded.discarded and not replay:
                    continue
                track = {} if replay else accepted_track(recorded, workspace.schemes.versions(name))
                for dialogue in self._take_entries(
                    corpus, [ReadDialogue(recorded.dialogue, [ReadLabels(track)])]
                ):
                    if replay:
                        replay.store(dialogue, recorded)
                    yield dialogue
            if replay:
                replay.start_runs(name)

    def _take_entry(self, corpus: Corpus, entry: ReadDialogue) -> Dialogue:
        """Store one dialogue and deal with its labels.

        Raise UnusableError if it cannot be stored.
        """
        dialogue = self._matcher.before_export(entry.dialogue)
        self._check_scheme(dialogue)
        if (
            self.attribution.author
            or self.attribution.judge
            or any(work.annotator for work in entry.labels)
        ):
            dialogue = self._matcher.as_stored(corpus, dialogue)
        if (admitted := self.erasures.admit(dialogue)) is None:
            raise UnusableError(REMOVED, "removed")
        outcome = self._writer.store(corpus, admitted)
        self.preview = self.preview or preview_of(admitted, entry.labels)
        if self._outcomes.get(admitted.id, "known") == "known":
            self._outcomes[admitted.id] = outcome
        self._count_dialogue(admitted, self._split or admitted.split)
        # Another file may continue the dialogue, or hold more of the same author's labels.
        self._take_labels_of(admitted, entry.labels, wait=self._several_sources)
        return admitted

    def _take_label_table(self, table: DialogueRows) -> Iterator[Dialogue]:
        """Read a table that holds only labels, and yield each stored dialogue that it labels."""
        corpus, schemes = table.corpus, {}
        for record, name, rows in table.dialogues():
            with corpus.skipping(record):
                dialogue = self._matcher.named_in(table, name)
                self._check_scheme(dialogue)
                scheme = self.workspace.scheme(dialogue.scheme)
                works = []
                fitting = rows_with_stored_words(table, record, scheme, dialogue, rows)
                if corpus.layout != REVIEW:
                    works = turn_table.attach(table, record, scheme, dialogue, fitting)
                    mask = label_masker(self.workspace, corpus, dialogue)
                    for work in works:
                        work.track = {turn: mask(values) for turn, values in work.track.items()}
                elif self.attribution.use != "ignore":
                    author = self.attribution.author
                    review = Review(
                        self.workspace, self.labelling, table, record, dialogue, fitting
                    )
                    if author:
                        review.store_answers(author)
                    else:
                        review.store_edits()
                self._count_dialogue(dialogue, self._split)
                self.preview = self.preview or preview_of(dialogue, works)
                # A table of labels may name one dialogue both by its whole id and by its short one.
                self._take_labels_of(dialogue, works, wait=True)
                schemes[scheme.name] = scheme
                yield dialogue
        if not schemes:
            first = corpus.skipped[0]
            raise InputError(
                f"{corpus.file} labels no stored dialogue. {first.record}: {first.reason}."
            )
        turn_table.name_unused(table, list(schemes.values()))

    def _check_scheme(self, dialogue: Dialogue) -> None:
        if self._only not in (None, dialogue.scheme):
            raise UnusableError(f"it is a {dialogue.scheme} dialogue, not {self._only}", "scheme")

    def _count_dialogue(self, dialogue: Dialogue, split: str | None) -> None:
        count = len(self.workspace.scheme(dialogue.scheme).turns(dialogue))
        self._turns[dialogue.id] = max(count, self._turns.get(dialogue.id, 0))
        if split:
            self._wanted.setdefault(dialogue.id, sys.intern(split))

    def _take_labels_of(self, dialogue: Dialogue, works: list[ReadLabels], *, wait: bool) -> None:
        """Store the current file's labels for a dialogue, or with `wait` keep them for `finish`."""
        works = [work for work in works if work.track]
        if not works or self.attribution.use == "ignore":
            return
        if wait:
            self._waiting.add(dialogue.id, [(len(self._corpora) - 1, work) for work in works])
        else:
            self._store_labels(dialogue.id, [(self._corpora[-1], work) for work in works])

    def _store_labels(self, dialogue_id: str, read: list[tuple[Corpus, ReadLabels]]) -> None:
        """Store all that the files say about one dialogue, as labels or as a judge's verdicts."""
        dialogue, author = get_dialogue(self.workspace, dialogue_id), self.attribution.author
        if self.attribution.judge:
            for corpus, work in read:
                store_verdict(self.workspace, self.labelling, corpus, dialogue, work, author)
            return
        before = self.labelling.accepted
        self.labelling.store(dialogue, self.attribution, read)
        if self.attribution.names_nobody and all(
            corpus.layout == LABELS and not (work.source or work.annotator) for corpus, work in read
        ):
            self.labelling.unattributed += self.labelling.accepted - before
