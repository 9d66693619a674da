"""Storing a dialogue's imported labels under their authors, and accepting a finished corpus's."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from annotate.corpora.catalogue import CATALOGUE
from annotate.corpora.corpus import Corpus, ReadLabels
from annotate.corpora.review_sheet import shown_values
from annotate.importer.answer_notices import warn_of_gaps, warn_of_replaced
from annotate.importer.authors import ORIGINS, SAW, Attribution, FileAuthor
from annotate.importer.label_changes import LabelWriter
from annotate.importer.merging import filled_values, merge_by_author
from annotate.importer.work_modes import WorkModes
from annotate.workspace.database import Workspace
from annotate.workspace.decisions import DecisionDetails, add_decision, add_decision_labels
from annotate.workspace.dialogues import imported_hashes
from annotate.workspace.erasures import Erasures
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import (
    Author,
    authors,
    ensure_author,
    get_label,
    track_of,
)
from annotate.workspace.outcomes import decide_and_store
from annotate.workspace.runs import start_run
from schemas.consensus.outcome import IMPORTED
from schemas.dialogue import Dialogue, Values, ValuesByTurn
from schemas.errors import InputError
from schemas.origins import Mode
from schemas.scheme import Scheme
from schemas.tracks import Place


class ImportedLabels:
    """Stores the labels of one import, and counts them for its summary."""

    def __init__(self, workspace: Workspace, erasures: Erasures) -> None:
        self._workspace, self.erasures = workspace, erasures
        self._authors: dict[FileAuthor, Author] = {}
        self._decisions: dict[tuple[str, str], int] = {}
        self._started: set[tuple[int, str]] = set()
        self._families: dict[int, set[int]] = {}
        self._beside: dict[str, set[int]] = {}
        self._readers: dict[str, EvidenceReader] = {}
        self._read_before = imported_hashes(workspace)
        self.modes = WorkModes()
        self.writer = LabelWriter(workspace, erasures, self.reader, self.was_read_before)
        self.turns = self.accepted = self.verdicts = self.blind = self.unattributed = 0
        self.first_findings: dict[str, str] = {}
        self.findings, self.annotators, self.runs = Counter[str](), Counter[str](), Counter[str]()

    def store(
        self,
        dialogue: Dialogue,
        attribution: Attribution,
        read: Iterable[tuple[Corpus, ReadLabels]],
    ) -> None:
        """Store the labels that were read for one dialogue, and accept those of a finished corpus.

        Only what differs from each author's last labels is added, so importing twice adds nothing.
        """
        tracks, offered, people, disputed = [], [], [], set[Place]()
        self._beside.clear()
        for (maker, _), (corpus, work) in merge_by_author(dialogue, attribution, read).items():
            if maker.kind == "annotator" and self.erasures.refuses_annotator(maker.name):
                corpus.tally("a removed annotator's labels for a dialogue were left out", "removed")
                continue
            author = self.author(maker)
            own = self.writer.earlier_labels(corpus, dialogue, author, work.round)
            mode = self._mode(corpus, dialogue, author, attribution)
            track, fresh = self.writer.add(
                corpus, dialogue, author, work, own, mode, attribution.saw
            )
            tracks.append(track)
            disputed |= work.disputed
            if maker.kind == "annotator":
                self.annotators[author.name] += len(track)
                self.make_undoable(corpus, fresh.values())
                scheme = self._workspace.scheme(dialogue.scheme)
                replaced = _replaced_turns(scheme, dialogue, track_of(own.values()), track, fresh)
                warn_of_replaced(corpus, dialogue, author, replaced)
                self.blind += len(track) if mode == Mode.BLIND else 0
                people.append((corpus, author))
            elif maker.kind == "run":
                self.runs[author.name] += len(track)
                self.start(author, dialogue.scheme, bool(fresh))
            unsaid = track if maker.kind == "import" else ()
            chosen = unsaid if work.accepted is None else sorted(work.accepted & track.keys())
            if chosen and maker.kind != "run":
                ids = {turn: fresh.get(turn) or own[turn].id for turn in chosen}
                self._take_as_corpus(corpus, dialogue, author, ids)
                offered.append((corpus, ids, bool(fresh)))
        if offered:
            self._decide(dialogue, offered)
        answers = self.reader(dialogue.scheme).tracks(dialogue) if people else {}
        for corpus, author in people:
            self.modes.check_partners(self.reader(dialogue.scheme), corpus, answers, author)
            if corpus.went_out_blank:
                warn_of_gaps(corpus, answers.get(author.id), "fill in")
        self.count(dialogue, tracks, disputed)

    def _mode(
        self, corpus: Corpus, dialogue: Dialogue, author: Author, attribution: Attribution
    ) -> Mode | None:
        """Return what a file's author had in view, if `--saw` or the file says so."""
        if author.kind != "annotator":
            if attribution.saw:
                raise InputError(
                    f"--saw is for a person's own labels, and {corpus.file} names no annotator. "
                    "Add --author NAME."
                )
            return None
        mode = Mode.BLIND if corpus.went_out_blank else None
        mode = SAW[attribution.saw] if attribution.saw else mode
        if mode == Mode.BLIND:
            return self.modes.blind_unless_seen(
                self.reader(dialogue.scheme), corpus, dialogue, author
            )
        return mode

    def was_read_before(self, corpus: Corpus) -> bool:
        """Tell whether an earlier import read a file with the same bytes."""
        return corpus.sha256 in self._read_before

    def reader(self, scheme: str) -> EvidenceReader:
        """Return a reader of a scheme's stored labels, which knows the authors added so far."""
        if scheme not in self._readers:
            self._readers[scheme] = EvidenceReader(self._workspace, scheme)
        return self._readers[scheme]

    def count(
        self, dialogue: Dialogue, tracks: Sequence[ValuesByTurn], excused: Collection[Place] = ()
    ) -> None:
        """Add a dialogue's labelled turns, and the guideline rules they break, to the totals.

        An empty value is no finding at the places `excused`, such as those in dispute.
        """
        scheme = self._workspace.scheme(dialogue.scheme)
        self.turns += len({turn for track in tracks for turn in track})
        found = {(f.turn, f.rule) for track in tracks for f in scheme.findings(dialogue, track)}
        found -= {(turn, f"missing_{name}") for turn, name in excused}
        for turn, rule in sorted(found):
            self.findings[rule] += 1
            self.first_findings.setdefault(rule, f"{dialogue.id}, turn {turn}")

    def author(self, maker: FileAuthor) -> Author:
        """Find or add the workspace's author for imported labels.

        If the name already belongs to labels of another origin or corpus, the new author gets a
        longer name, so that nobody is credited with another's labels.
        """
        if maker not in self._authors:
            known = {author.name: author for author in authors(self._workspace).values()}
            name, other = maker.name, known.get(maker.name)
            if (
                other
                and maker.kind == "run"
                and other.kind == "run"
                and "layout" not in other.details
            ):
                raise InputError(
                    f"{name} is a run that tomkit drafted. Give --author another name."
                )
            if other and other.kind == maker.kind and not _same_credit(other, maker):
                name = f"{name}-{maker.labels_of or maker.origin}"
            self._authors[maker] = ensure_author(
                self._workspace, name, maker.kind, maker.origin, maker.details
            )
            self._readers.clear()
        return self._authors[maker]

    def start(self, run: Author, scheme: str, fresh: bool = True) -> None:
        """Make an imported model run the scheme's current one, if it has brought new labels."""
        if fresh and (run.id, scheme) not in self._started:
            self._started.add((run.id, scheme))
            start_run(self._workspace, run, scheme)

    def decision(self, corpus: Corpus, rule: str) -> int:
        """Return the id of the decision that records this file's changes, adding it on first use.

        Each file has its own, so that each can be undone separately.
        """
        if (key := (corpus.file, rule)) not in self._decisions:
            details: DecisionDetails = {"corpus": corpus.name, "layout": corpus.layout}
            self._decisions[key] = add_decision(self._workspace, rule, details)
        return self._decisions[key]

    def make_undoable(self, corpus: Corpus, label_ids: Collection[int]) -> None:
        """Tie a person's newly imported labels to the file's decision, so that it can be undone."""
        if label_ids:
            decision = self.decision(corpus, IMPORTED)
            add_decision_labels(self._workspace, decision, "answer", label_ids)

    def _same_corpus(self, author: Author) -> set[int]:
        """Return the ids of all authors that stand for the same imported corpus as this one.

        An edited copy of a corpus is credited differently, but must still replace that corpus's
        labels.
        """
        if author.id not in self._families:
            name = f"import:{author.details.get('corpus')}"
            family = {
                name,
                *(f"{name}-{end}" for end in ("layout", *ORIGINS, "unknown", *CATALOGUE)),
            }
            known = authors(self._workspace, "import").values() if author.name in family else ()
            self._families[author.id] = {author.id, *(a.id for a in known if a.name in family)}
        return self._families[author.id]

    def _take_as_corpus(
        self, corpus: Corpus, dialogue: Dialogue, author: Author, ids: Mapping[int, int]
    ) -> None:
        """Mark these as the dialogue's ready-made labels, unless another corpus's came first."""
        current = {x.turn: x for x in self.reader(dialogue.scheme).read(dialogue).corpus}
        # One file of tomkit's rows may give a dialogue's turns to several authors.
        beside = self._beside.setdefault(corpus.file, set())
        own = self._same_corpus(author)
        if any(
            x.author not in own and (x.id not in beside or t in ids) for t, x in current.items()
        ):
            return
        chosen = {t: i for t, i in ids.items() if t not in current or current[t].id != i}
        before = {t: current[t].values for t in sorted(chosen.keys() & current.keys())}
        if changed := [t for t in before if get_label(self._workspace, ids[t]).values != before[t]]:
            reason = f"the file changes the accepted labels of turns {changed}"
            corpus.warn(dialogue.id, reason, "accepted")
        if chosen:
            decision = self.decision(corpus, IMPORTED)
            add_decision_labels(self._workspace, decision, "corpus", chosen.values())
        beside.update(ids.values())

    def _decide(
        self, dialogue: Dialogue, offered: Sequence[tuple[Corpus, Mapping[int, int], bool]]
    ) -> None:
        """Work out a dialogue's accepted labels, and warn if a file's new ones are not among them.

        `offered` has each file, its label ids by turn, and whether any of those labels is new.
        """
        accepted = decide_and_store(self.reader(dialogue.scheme), dialogue).fields("accepted")
        for corpus, ids, any_new in offered:
            taken = sum(
                any(one.label == label for one in accepted.get(turn, {}).values())
                for turn, label in ids.items()
            )
            self.accepted += taken
            if any_new and taken < len(ids):
                reason = (
                    "its labels are stored but not used, because other labels were accepted "
                    "earlier, by an import or by `qc accept`; if the file is one annotator's own "
                    "work, import it with --author NAME"
                )
                corpus.warn(dialogue.id, reason, "accepted")


def _replaced_turns(
    scheme: Scheme, dialogue: Dialogue, old: ValuesByTurn, new: ValuesByTurn, turns: Iterable[int]
) -> list[int]:
    """Return those of the `turns` at which a person's cells differ from their earlier answers.

    Beliefs are compared as a sheet shows them, since an edit to one cell also alters the change
    that is stored for the next.
    """
    if not (again := [turn for turn in turns if turn in old]):
        return []
    before, after = (shown_values(scheme, dialogue, track) for track in (old, {**old, **new}))
    return [turn for turn in again if _replaces(after[turn], before[turn])]


def _replaces(new: Values, old: Values) -> bool:
    """Tell whether `new` changes or lacks any answer that `old` has."""
    return any(new.get(name) != value for name, value in filled_values(old).items())


def _same_credit(stored: Author, new: FileAuthor) -> bool:
    """Tell whether two authors of one kind have the same origin and the same public corpus."""
    if stored.origin != new.origin:
        return False
    return stored.kind != "import" or stored.details.get("labels_of") == new.labels_of
