"""Storing the labels that came in files, one dialogue at a time."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from annotate.corpora.catalogue import CATALOGUE
from annotate.corpora.cells import carry_beliefs
from annotate.corpora.corpus import Corpus, ReadLabels
from annotate.importer.answer_notices import EARLIER_STAYS, warn_of_gaps, warn_of_replaced
from annotate.importer.authors import ORIGINS, SAW, Attribution, FileAuthor
from annotate.importer.redacted_labels import comment_masker
from annotate.importer.work_modes import WorkModes
from annotate.workspace.database import Workspace
from annotate.workspace.decisions import DecisionDetails, add_decision, add_decision_labels
from annotate.workspace.dialogues import imported_hashes
from annotate.workspace.erasures import Erasures
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.label_history import all_labels, last_stored
from annotate.workspace.labels import (
    Author,
    add_label,
    authors,
    ensure_author,
    get_label,
    track_of,
)
from annotate.workspace.outcomes import decide_and_store
from annotate.workspace.runs import start_run
from schemas.beliefs import snapshot_of
from schemas.consensus.evidence import Policy
from schemas.consensus.outcome import IMPORTED
from schemas.dialogue import Dialogue, Turn, Values, ValuesByTurn
from schemas.errors import InputError
from schemas.labels import Label, given_in, unanswered
from schemas.origins import LabelOrigin, Mode, read_origin
from schemas.tracks import Place
from schemas.versions import Versions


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
        for (maker, _), (corpus, work) in _by_author(dialogue, attribution, read).items():
            if maker.kind == "annotator" and self.erasures.refuses_annotator(maker.name):
                corpus.tally("a removed annotator's labels for a dialogue were left out", "removed")
                continue
            author = self.author(maker)
            own = self._earlier_labels(corpus, dialogue, author, work.round)
            mode = self._mode(corpus, dialogue, author, attribution)
            track, fresh = self._add(corpus, dialogue, author, work, own, mode, attribution.saw)
            tracks.append(track)
            disputed |= work.disputed
            if maker.kind == "annotator":
                self.annotators[author.name] += len(track)
                self.make_undoable(corpus, fresh.values())
                replaced = [n for n in fresh if n in own and _replaces(track[n], own[n].values)]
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

    def _earlier_labels(
        self, corpus: Corpus, dialogue: Dialogue, author: Author, round_name: str | None
    ) -> dict[int, Label]:
        """Return the author's stored labels for a dialogue, by turn, to compare the file's with.

        A person's new file is compared with their newest answers, wherever they gave them. A file
        that was imported before is compared with their files alone, so that running a script again
        does not undo their later work in Label Studio.
        """
        if author.kind != "annotator":
            return last_stored(self._workspace, dialogue.id, author.id, round_name)
        evidence = self.reader(dialogue.scheme).read(dialogue)
        if round_name or self.was_read_before(corpus):
            labels = [x for x in evidence.answers if x.round == round_name]
        else:
            labels = replace(evidence, without_consent=frozenset()).standing_labels(Policy())
        track = evidence.tracks_of(x for x in labels if x.author == author.id).get(author.id)
        return track.whole_labels() if track else {}

    def _add(
        self,
        corpus: Corpus,
        dialogue: Dialogue,
        author: Author,
        work: ReadLabels,
        own: Mapping[int, Label],
        mode: Mode | None,
        saw: str | None,
    ) -> tuple[ValuesByTurn, dict[int, int]]:
        """Store those of one author's labels that differ from their earlier ones, `own`.

        Return all the file's values by turn, in the scheme's newest version, and the ids of the new
        labels by turn. `mode` is what the author had in view. An unchanged label is stored again if
        its mode was unknown, or if the user corrects it with `saw`.
        """
        versions = self._workspace.schemes.versions(dialogue.scheme)
        scheme, earlier = versions.newest, track_of(own.values())
        track: ValuesByTurn = work.track
        version = work.version or scheme.version
        if work.version is None:
            track = self._usable_values(corpus, dialogue, author, track, earlier)
        given = track
        if work.version is None:
            # A field that the file has no column for keeps the author's earlier value.
            whole = {
                turn: {
                    f.name: values.get(f.name, earlier.get(turn, {}).get(f.name))
                    for f in scheme.fields_at(dialogue.turn(turn))
                }
                for turn, values in track.items()
            }
            track = {t: v for t, v in carry_beliefs(scheme, earlier | whole).items() if t in whole}
        # A change to beliefs builds on the labels of its own round. If the author's earlier labels
        # are from another round, the beliefs are stored whole instead.
        elsewhere = any(label.round != work.round for label in own.values())
        said = {turn: one["comment"] for turn, one in work.contexts.items() if "comment" in one}
        comments = self.comments(dialogue, said)
        read, fresh = {}, {}
        for turn, values in sorted(track.items()):
            values = self.erasures.admit_values(values, dialogue.id)
            read[turn] = versions.read(values, version)
            context = work.contexts.get(turn, {})
            if mode:
                context = context | {"mode": mode, "whole_dialogue": True}
            if turn in comments:
                context = context | {"comment": comments[turn]}
            unchanged = turn in earlier and _answers(read[turn]) == _answers(earlier[turn])
            if unchanged:
                last = own[turn]
                restated = mode and last.round == work.round and _is_restated(last, mode, saw)
                if not restated and comments.get(turn) in (None, last.answered.comment):
                    continue
                if restated and last.answered.comment:
                    context = {"comment": last.answered.comment} | context
            origin = origin_of(context, dialogue, turn)
            if work.version is None and author.kind == "annotator":
                # Store only the file's fields. A person's others remain in their earlier labels.
                values = {name: v if name in given[turn] else None for name, v in values.items()}
                for beliefs in scheme.belief_fields if elsewhere else ():
                    if values.get(beliefs.name):
                        states = beliefs.states(dialogue, {**earlier, **track})
                        values[beliefs.name] = snapshot_of(states[turn].in_force)
            elif work.version is None and "older" not in work.contexts.get(turn, {}):
                older = _left_as_given(versions, own.get(turn), dialogue.turn(turn), given[turn])
                origin = origin.but(older=older)
            fresh[turn] = add_label(
                self._workspace,
                dialogue.id,
                turn,
                author.id,
                values,
                round_name=work.round,
                origin=origin,
                version=version,
            )
        return read, fresh

    def comments(self, dialogue: Dialogue, given: Mapping[int, str]) -> dict[int, str]:
        """Return a file's comments by turn, without the details that were redacted before."""
        if not given:
            return {}
        mask = comment_masker(self._workspace, dialogue)
        return {
            turn: self.erasures.admit_values({"comment": mask(text)}, dialogue.id)["comment"]
            for turn, text in given.items()
        }

    def _usable_values(
        self,
        corpus: Corpus,
        dialogue: Dialogue,
        author: Author,
        track: ValuesByTurn,
        earlier: ValuesByTurn,
    ) -> ValuesByTurn:
        """Return the file's values, less those that must not replace the author's earlier answers.

        Those are a person's empty cells, and the cells of a file that was already imported under an
        older version of the scheme.
        """
        versions = self._workspace.schemes.versions(dialogue.scheme)
        given_once: set[tuple[int, str]] = set()
        if self.was_read_before(corpus) and len(versions.all) > 1:
            # An unchanged file still holds answers to the older scheme, not to the newest.
            stored = all_labels(self._workspace, dialogue.id)
            if author.kind == "annotator":
                stored = list(self.reader(dialogue.scheme).read(dialogue).answers)
            own = [x for x in stored if x.author == author.id]
            if any(x.version < versions.newest.version for x in own):
                corpus.tally("it was imported before, so a dialogue's labels stay as they are")
                given_once = {
                    (x.turn, name)
                    for x in own
                    for name, descent in versions.descents(x.version).items()
                    if x.stored.get(descent.earlier.name) is not None
                }
        news = {
            turn: {name: v for name, v in values.items() if (turn, name) not in given_once}
            for turn, values in track.items()
        }
        if author.kind != "annotator":
            return news
        for turn, values in news.items():
            for name in [name for name, value in values.items() if value is None]:
                del values[name]
                if earlier.get(turn, {}).get(name) is not None:
                    corpus.tally(EARLIER_STAYS, place=f"{corpus.file}, {dialogue.id}, turn {turn}")
        return news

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


def _is_restated(label: Label, mode: Mode, saw: str | None) -> bool:
    """Tell whether an import says something new about how an unchanged label was made."""
    if label.origin.mode is None:
        return True
    # Seeing labels later does not spoil an answer that was given blind.
    return bool(saw) and mode not in (label.origin.mode, Mode.UNFILLED)


def _left_as_given(
    versions: Versions, label: Label | None, turn: Turn, renewed: Collection[str]
) -> dict[str, int]:
    """Return the fields that a new label copies from `label` and that date from an older scheme.

    Each comes with the version in which it was answered. `renewed` names the fields that the new
    label answers afresh.
    """
    if label is None:
        return {}
    answered = [name for name, value in label.values.items() if value is not None]
    given = given_in(versions, label)
    return {
        name: version
        for name in (*answered, *unanswered(versions, label, turn))
        if name not in renewed
        and (version := given.get(name, label.version)) < versions.newest.version
    }


def origin_of(
    given: Mapping[str, Any],
    dialogue: Dialogue,
    turn: int,
    sources: Mapping[str, int] | None = None,
) -> LabelOrigin:
    """Return the record of how a label was made, from what its file says about that.

    The file's task, answer and label ids are dropped, since they mean nothing in this workspace.
    `sources` has this workspace's ids of the labels that it was put together from.
    """
    kept = {key: value for key, value in given.items() if key not in ("task", "answer", "from")}
    if sources:
        kept["from"] = sources
    try:
        return read_origin(kept)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{dialogue.id}, turn {turn}: {fault['input']!r:.80} is no {fault['loc'][0]} that "
            "tomkit writes. Correct it, or take that column out."
        ) from None


def _replaces(new: Values, old: Values) -> bool:
    """Tell whether `new` changes or lacks any answer that `old` has."""
    return any(new.get(name) != value for name, value in _answers(old).items())


def _answers(values: Values) -> Values:
    return {name: value for name, value in values.items() if value is not None}


def _same_credit(stored: Author, new: FileAuthor) -> bool:
    """Tell whether two authors of one kind have the same origin and the same public corpus."""
    if stored.origin != new.origin:
        return False
    return stored.kind != "import" or stored.details.get("labels_of") == new.labels_of


def _by_author(
    dialogue: Dialogue, attribution: Attribution, read: Iterable[tuple[Corpus, ReadLabels]]
) -> dict[tuple[FileAuthor, str | None], tuple[Corpus, ReadLabels]]:
    """Return one dialogue's labels by author and round, each with the file that they came from.

    A field for which two files give one author different values at a turn is left empty.
    """
    merged: dict[tuple[FileAuthor, str | None], tuple[Corpus, ReadLabels]] = {}
    doubtful: dict[tuple[FileAuthor, str | None, int], set[str]] = {}
    for corpus, work in read:
        maker = attribution.maker(corpus, work)
        if before := merged.get((maker, work.round)):
            first, earlier = before
            track = dict(earlier.track)
            for turn, values in work.track.items():
                given = _answers(track.get(turn, {}))
                empty = doubtful.setdefault((maker, work.round, turn), set())
                if differing := {n for n, v in _answers(values).items() if given.get(n, v) != v}:
                    empty |= differing
                    reason = (
                        f"its labels differ in {corpus.file}, so {', '.join(sorted(differing))} is "
                        "left empty; import only the right file, or give each its own --author"
                    )
                    first.warn(f"{first.file}, {dialogue.id}, turn {turn}", reason, "labels")
                track[turn] = track.get(turn, {}) | values | given | dict.fromkeys(empty)
            work = replace(work, track=track, contexts=earlier.contexts | work.contexts)
        merged[maker, work.round] = corpus, work
    return merged
