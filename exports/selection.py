"""Choosing the dialogues and labels to export, and counting the turns that are left out."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from annotate.output.phrases import counted
from annotate.privacy.gate import Gate, redact_commands
from annotate.privacy.outgoing import Outgoing
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue, schemes_present
from annotate.workspace.labels import pretags_of
from annotate.workspace.named_ids import Ids, chosen_ids
from annotate.workspace.outcomes import (
    accepted_labels,
    changed_dialogues,
    discarded_dialogues,
    outcome_of,
)
from annotate.workspace.privacy import PublishedColumns, privacy_choices
from annotate.workspace.runs import newest_run_for, run_track
from annotate.workspace.twin_choice import chosen_dialogues, twin_ranks
from exports.columns import describe_contents
from exports.parquet import Row, outcome_columns
from exports.result import REASONS, ExportResult
from exports.rows import label_rows, version_of, written_texts
from schemas.consensus.outcome import RUN, Outcome
from schemas.dialogue import Dialogue, ValuesByTurn
from schemas.errors import InputError
from schemas.identity import SPLITS
from schemas.labels import Label
from schemas.scheme import Scheme
from schemas.versions import Versions


@dataclass(frozen=True)
class Published:
    """A dialogue that was chosen for an export, with its accepted labels and pre-tags by turn."""

    dialogue: Dialogue
    """The dialogue as it is exported, with numbered speakers and only the published columns."""
    stored: Dialogue
    """The dialogue as the workspace holds it, with real names. It is only used for look-ups."""
    versions: Versions
    outgoing: Outgoing
    outcome: Outcome
    accepted: Mapping[int, Label]
    pretags: Mapping[int, Label]
    """The pre-tags exported for turns with no accepted label, by turn. Empty unless asked for."""
    drafted: ValuesByTurn
    """The values that the pre-tags' run drafted at every turn, accepted turns included.

    They are needed because a pre-tag may resolve a concern that an earlier pre-tag raised.
    """

    @property
    def split(self) -> str:
        return str(self.dialogue.split)

    @cached_property
    def track(self) -> ValuesByTurn:
        """The values of the accepted labels, by turn number."""
        return {turn: label.values for turn, label in self.accepted.items()}

    @property
    def answered(self) -> set[tuple[int, str]]:
        """The turn and field of each value that is published."""
        labels = {**self.pretags, **self.accepted}.items()
        return {
            (n, name) for n, x in labels for name, value in x.values.items() if value is not None
        }

    @cached_property
    def sources(self) -> dict[int, str]:
        return {turn: self.outgoing.source(label.author) for turn, label in self.accepted.items()}

    @cached_property
    def pretag_sources(self) -> dict[int, str]:
        return {n: f"pretag:{self.outgoing.name(one.author)}" for n, one in self.pretags.items()}

    def rows(self) -> Iterator[Row]:
        """Return the dialogue's rows in turn order, from its accepted labels and exported pre-tags.

        A pre-tag's beliefs build on the accepted turns before it, but never change an accepted row.
        """
        checked = label_rows(self.versions, self.dialogue, self.track, self.accepted, self.sources)
        track = {**self.drafted, **self.track}
        drafts = label_rows(self.versions, self.dialogue, track, self.pretags, self.pretag_sources)
        drafts = (row for row in drafts if row["source"] or not self.accepted)
        return heapq.merge(checked, drafts, key=itemgetter("turn"))

    def rows_with_votes(self) -> Iterator[Row]:
        """Yield the dialogue's rows with two more columns: the votes, and the disputed fields."""
        scheme = self.versions.newest
        votes_column, disputed_column = outcome_columns(scheme)
        for row in self.rows():
            turn = row["turn"]
            found = self.outcome.turns.get(turn, {}) if turn in self.accepted else {}
            votes = dict.fromkeys(one.name for one in scheme.fields) | {
                one.name: {"gave": 0, "answered": 0}
                for one in scheme.fields_at(self.dialogue.turn(turn))
            }
            votes |= {
                name: {"gave": one.gave, "answered": one.answered} for name, one in found.items()
            }
            disputed = [
                f.name
                for f in scheme.fields
                if f.name in found and found[f.name].state == "disputed"
            ]
            if outdated := [name for name, one in found.items() if one.reason == "outdated"]:
                row["unknown_labels"] = [*row["unknown_labels"], *outdated]
            yield row | {votes_column: votes, disputed_column: disputed}


class Selection:
    """The choice of what one export holds, made by going through a workspace's dialogues.

    It also counts the turns that are left out, and looks for personal details.
    """

    def __init__(
        self,
        workspace: Workspace,
        *,
        scheme: str | None = None,
        ids: Ids | None = None,
        include_pretags: bool = False,
        split: str | None = None,
        columns: PublishedColumns | None = None,
        whole_turns: bool = False,
        with_runs: bool = False,
        blank: bool = False,
    ) -> None:
        """Prepare to choose dialogues, narrowed to a scheme, to `ids` or to a split.

        `columns` are the table columns to publish, which only a dataset has a place for.
        `whole_turns` is for layouts that cannot mark a field as undecided. It leaves out a turn
        with such a field and, where beliefs carry over, the turns after it too.
        `with_runs` adds the labels of the runs that the lead accepted, which nobody checked.
        `blank` is for an export that takes `without_labels`, and so needs none.
        """
        self.workspace, self._whole_turns = workspace, whole_turns
        self.schemes = schemes_present(workspace, scheme)
        named = chosen_ids(workspace, ids, scheme)
        self.named = None if named is None else set(named)
        self.outgoing = Outgoing(workspace, columns)
        self.discarded = discarded_dialogues(workspace)
        self.left_out: Counter[str] = Counter()
        """The number of turns left out so far, by reason."""
        self.corpora: set[str] = set()
        """The workspace's names of the corpora from which anything has been exported so far."""
        self.gate = Gate(privacy_choices(workspace))
        self._with_columns = columns is not None
        self.versions: dict[str, Counter[int]] = {}
        """For each scheme, the number of exported turns labelled under each of its versions."""
        self._changed = {
            name: turns
            for one in self.schemes
            for name, turns in changed_dialogues(workspace, one.name).items()
        }
        self._changed_met: list[str] = []
        self._include_pretags = include_pretags
        self._with_runs, self._model_labelled = with_runs, 0
        self._split = split
        self._blank = blank
        self.has_values = False
        """Whether any label that was exported so far holds a value."""

    def candidates(self) -> Iterator[str]:
        """Yield the ids of the requested dialogues that have labels, without reading them."""
        for scheme in self.schemes:
            for name, rank in twin_ranks(self.workspace, scheme.name).items():
                has_rows = rank.published or (self._include_pretags and rank.labelled)
                if has_rows and (self.named is None or name in self.named):
                    yield name

    def dialogues(self, scheme: Scheme) -> Iterator[Published]:
        """Yield a scheme's dialogues that have a label to export, in the order of import."""
        return (published for _, published in self.walk(scheme) if published)

    def walk(self, scheme: Scheme) -> Iterator[tuple[str, Published | None]]:
        """Yield the id of each requested dialogue with what is exported of it, or with None."""
        for name, is_wanted in self._requested(scheme):
            dialogue = get_dialogue(self.workspace, name) if is_wanted else None
            yield name, self._publish(scheme, dialogue) if dialogue else None

    def without_labels(self, scheme: Scheme) -> Iterator[Dialogue]:
        """Yield a scheme's dialogues as they may be published, whether or not they have labels."""
        for name in (name for name, is_wanted in self._requested(scheme) if is_wanted):
            stored = get_dialogue(self.workspace, name)
            self.going_out(stored.corpus, shown := self.outgoing.dialogue(stored), ())
            yield shown

    def _requested(self, scheme: Scheme) -> Iterator[tuple[str, bool]]:
        """Yield each requested dialogue's id, and whether it may go out. Count the others."""
        chosen = chosen_dialogues(self.workspace, scheme.name)
        for name, rank in twin_ranks(self.workspace, scheme.name).items():
            is_wanted = False
            if self.named is not None and name not in self.named:
                self.left_out["not_named"] += rank.turns
                continue
            if name in self.discarded:
                self.left_out["discarded"] += rank.turns
            elif name not in chosen:
                self.left_out["twin"] += rank.turns
            elif self._split not in (None, rank.split):
                self.left_out["other_split"] += rank.turns
            else:
                is_wanted = True
            yield name, is_wanted

    def going_out(self, corpus: str, dialogue: Dialogue, labels: Iterable[Label]) -> None:
        """Record that a dialogue and labels are exported, to credit its corpus and check their
        texts.

        The texts are searched for personal details, which make `conclude` refuse the export.
        """
        scheme = self.workspace.scheme(dialogue.scheme)
        labels = list(labels)
        self.has_values |= any(v is not None for x in labels for v in x.values.values())
        texts = [text for label in labels for text in written_texts(scheme, label.values)]
        if self._with_columns:
            texts += dialogue.meta.values()
        self.gate.add(dialogue, texts)
        self.corpora.add(corpus)

    def conclude(self, result: ExportResult, other_remedy: str = "") -> None:
        """Add the counts and notes to `result`, or refuse an export that is empty or has personal
        data.

        Every export calls this before its files take their place. `other_remedy` is a further
        sentence for the refusal of an empty one.
        """
        if not result.rows:
            raise self._nothing_to_export(other_remedy)
        self.gate.check("Nothing was exported", redact_commands(self.workspace.folder))
        corpora = sorted(map(self.outgoing.corpus, self.corpora))
        result.holds = describe_contents(
            self.outgoing, corpora, self._with_columns, self.has_values
        )
        result.notes += self.gate.notes()
        result.left_out = dict(sorted(self.left_out.items()))
        for config, rows in result.splits.items():
            result.splits[config] = {split: rows[split] for split in SPLITS if rows.get(split)}
        if self._model_labelled:
            result.notes.append(
                f"In {counted(self._model_labelled, 'turn')}, labels come from a model's run that "
                "the lead accepted. No person checked them."
            )
        if self._changed_met:
            result.notes.append(
                f"The answers of {counted(len(self._changed_met), 'dialogue')} changed after "
                f"`qc accept`, such as {self._changed_met[0]}. To publish them, run `qc accept` "
                "again before you export."
            )
        for name, turns in self.versions.items():
            versions = self.workspace.schemes.versions(name)
            if any(versions.all[v - 1].fields != versions.newest.fields for v in turns):
                parts = [f"version {v} ({counted(n, 'turn')})" for v, n in sorted(turns.items())]
                result.notes.append(
                    f"The {name} labels were given under {' and '.join(parts)} of the scheme. The "
                    f"export uses the names of version {versions.newest.version}. If a field or "
                    "option was added after a turn was labelled, it is unknown there, not absent."
                )

    def _nothing_to_export(self, other_remedy: str) -> InputError:
        counts = ", ".join(f"{n:,} {REASONS[why]}" for why, n in self.left_out.items())
        remedy = "Accept labels with `qc accept` first; a dataset can also take --include-pretags."
        if self._blank:
            remedy = "Import dialogues with `annotate import` first, or name others."
        elif "changed" in self.left_out:
            remedy, other_remedy = "Run `qc accept` again first.", ""
        elif self._include_pretags:
            remedy = "Run `annotate pretag` first."
        remedy = f"{remedy} {other_remedy}".strip()
        return InputError(f"Nothing can be exported (turns left out: {counts or 'none'}). {remedy}")

    def _publish(self, scheme: Scheme, dialogue: Dialogue) -> Published | None:
        outcome = outcome_of(self.workspace, dialogue.id, with_runs=self._with_runs)
        found = accepted_labels(self.workspace, dialogue.id, with_runs=self._with_runs)
        undecided = {*outcome.fields("disputed"), *outcome.waiting()} if self._whole_turns else ()
        if undecided:
            end = min(undecided) if scheme.belief_fields else len(dialogue.turns)
            found = {n: label for n, label in found.items() if n not in undecided and n <= end}
        accepted = {turn: self.outgoing.label(x, dialogue) for turn, x in found.items()}
        for turn in accepted:
            self._model_labelled += any(one.reason == RUN for one in outcome.turns[turn].values())
        pretags: dict[int, Label] = {}
        drafted: ValuesByTurn = {}
        if self._include_pretags and (run := newest_run_for(self.workspace, dialogue)):
            found = pretags_of(self.workspace, dialogue.id, run.id)
            pretags = {
                n: self.outgoing.label(x, dialogue) for n, x in found.items() if n not in accepted
            }
            drafted = self.outgoing.values(run_track(self.workspace, dialogue.id, run.id), dialogue)
        labels = accepted | pretags
        if dialogue.id in self._changed:
            self._changed_met.append(self.outgoing.dialogue_id(dialogue.id))
        disputed, waiting = outcome.fields("disputed"), outcome.waiting()
        for turn in (turn.number for turn in scheme.turns(dialogue) if turn.number not in labels):
            reason = "no_label" if self._include_pretags else "not_accepted"
            if dialogue.id in self._changed:
                reason = "changed"
            elif turn in disputed:
                reason = "disputed"
            elif waiting.get(turn) == "flagged":
                reason = "flagged"
            self.left_out[reason] += 1
        if not labels:
            return None
        shown = self.outgoing.dialogue(dialogue)
        self.going_out(dialogue.corpus, shown, labels.values())
        versions = self.workspace.schemes.versions(scheme.name)
        given_under = (version_of(versions, label) for label in labels.values())
        self.versions.setdefault(scheme.name, Counter()).update(given_under)
        return Published(
            shown, dialogue, versions, self.outgoing, outcome, accepted, pretags, drafted
        )
