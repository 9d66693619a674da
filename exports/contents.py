"""Writing one scheme's Parquet files and record in a dataset, with the counts for its card."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa

from annotate.workspace.dialogues import get_dialogue, group_of
from annotate.workspace.evidence import EvidenceReader, unheard_people
from annotate.workspace.labels import first_given, get_label, get_labels
from annotate.workspace.outcomes import outcome_of
from annotate.workspace.ratings import ratings_in
from annotate.workspace.runs import runs_of
from exports.annotations import annotation_columns, annotation_rows
from exports.columns import row_titles
from exports.parquet import Columns, Row, SplitWriter, outcome_columns, row_columns
from exports.predictions import predicted_labels, prediction_columns, prediction_rows
from exports.record import record_line
from exports.row_history import with_last_messages
from exports.selection import Published, Selection
from exports.whole_rows import whole_columns, whole_rows
from exports.withheld_texts import Withholding, withheld
from schemas.consensus.evidence import Evidence
from schemas.consensus.outcome import CHOSEN, IMPORTED, RUN, WRITTEN, Outcome
from schemas.labels import Label
from schemas.origins import Mode
from schemas.published import record_file
from schemas.scheme import Scheme


@dataclass
class Contents:
    """Counts and facts about what a dataset holds of one scheme, collected for its card."""

    scheme: Scheme
    columns: dict[str, Columns]
    """The names and Arrow types of the columns in each of the scheme's configurations."""
    history: int | None
    """The most earlier messages that a row holds, or None if it holds them all."""
    rows: dict[str, dict[str, int]] = field(default_factory=dict)
    """The number of rows written, by configuration and then by split."""
    dialogues: Counter[str] = field(default_factory=Counter)
    """The number of dialogues written to each configuration."""
    sources: Counter[tuple[str, int]] = field(default_factory=Counter)
    """The number of published turns for each pair of a `source` text and an author's id."""
    pretags: int = 0
    modes: Counter[str] = field(default_factory=Counter)
    whole_dialogue: int = 0
    """The number of accepted turns whose annotator could see later turns, or that a judge decided.

    What a judge saw is not always on record, so every verdict counts.
    """
    rules: Counter[str] = field(default_factory=Counter)
    chosen: int = 0
    """The number of turns for which a judge chose one of the given answers."""
    written: int = 0
    """The number of turns with a value from a verdict that a judge put together."""
    credited_to_judge: int = 0
    """The number of `written` turns whose `source` names the judge."""
    any_judged: bool = False
    """Whether a judge decided any published value, also in a turn that the lead then edited."""
    guideline_versions: set[str] = field(default_factory=set)
    tutorials: dict[str, str] = field(default_factory=dict)
    """The path of each annotators' tutorial in the dataset's folder, by the tutorial's hash."""
    runs: set[int] = field(default_factory=set)
    """The ids of the runs whose pre-tags were published, or shown for an accepted label."""
    accepted_runs: Counter[int] = field(default_factory=Counter)
    """For each accepted run's id, the number of rows in which a value is its unchecked label."""
    authors: set[int] = field(default_factory=set)
    """The ids of all authors whose labels or ratings are in the dataset's record."""
    excluded: set[int] = field(default_factory=set)
    """The ids of the annotators who labelled these dialogues but whose work is left out."""
    labelled_by: Counter[int] = field(default_factory=Counter)
    """For each number of annotators, how many accepted turns were labelled by that many."""
    disputed_fields: Counter[str] = field(default_factory=Counter)
    """For each field, the number of rows in which it is null because of a dispute."""
    discarded: int = 0
    """The number of the scheme's dialogues that the lead discarded."""
    rounds: set[str] = field(default_factory=set)
    """The workspace's names of the rating rounds whose scores are in the dataset's record."""
    source_columns: dict[str, str] = field(default_factory=dict)
    """The title in the rows of each published table column, by its name in the source."""


def write_scheme(
    folder: Path, selection: Selection, scheme: Scheme, predictions: bool, history: int | None
) -> Contents:
    """Write one scheme's Parquet files and record into a dataset, and return its counts."""
    workspace, outgoing = selection.workspace, selection.outgoing
    main, own, predicted = (scheme.name + end for end in ("", "_annotations", "_predictions"))
    columns = {main: row_columns(scheme) | outcome_columns(scheme), own: annotation_columns(scheme)}
    titles = row_titles(workspace, scheme, outgoing.columns)
    columns[main] |= dict.fromkeys(titles.values(), pa.string())
    columns |= whole_columns(scheme)
    columns[predicted] = prediction_columns(scheme)
    contents = Contents(scheme, columns, history, source_columns=titles)
    versions, excluded = workspace.schemes.versions(scheme.name), unheard_people(workspace)
    runs = sorted(runs_of(workspace, scheme.name), key=lambda run: run.id) if predictions else []
    reader = EvidenceReader(workspace, scheme.name)
    unwanted = {group_of(workspace, name) for name in selection.discarded}
    path = folder / record_file(scheme.name)
    path.parent.mkdir(exist_ok=True)
    with ExitStack() as stack:
        record = stack.enter_context(path.open("w", encoding="utf-8", newline="\n"))
        writers = {
            config: stack.enter_context(SplitWriter(folder / config, kinds))
            for config, kinds in contents.columns.items()
        }
        for name, published in selection.walk(scheme):
            discarded = name in selection.discarded
            contents.discarded += discarded
            stored = published.stored if published else get_dialogue(workspace, name)
            evidence, outcome = reader.read(stored), outcome_of(workspace, name, with_runs=True)
            contents.excluded |= {label.author for label in evidence.answers} & excluded
            given = evidence.labels_by_round(reader.policy)
            if not published and not given:
                continue
            given += _judges_labels(evidence, outcome) + _reviewers_edits(reader, evidence)
            # The record keeps the labels as they were stored, so that an import finds them again.
            labels = [x for track in evidence.tracks_by_round(reader.policy) for x in track.labels]
            hidden, dialogue = None, published.dialogue if published else outgoing.dialogue(stored)
            if not published and stored.group in unwanted:
                dialogue, hidden = withheld(dialogue), Withholding(versions)
                given, labels = list(map(hidden, given)), list(map(hidden, labels))
            given = [outgoing.label(label, stored) for label in given]
            if given:
                selection.going_out(stored.corpus, dialogue, given)
            rows = {own: annotation_rows(versions, dialogue, given, outgoing, discarded)}
            accepted = published.accepted if published else {}
            edits = [x for x in evidence.edits if published and x.author not in excluded]
            if published:
                rows[main] = with_last_messages(_main_rows(published, titles), history)
                wholes = whole_rows(published, workspace)
                rows |= {config: iter(own) for config, own in wholes.items()}
                drafts = predicted_labels(selection, name, runs)
                rows[predicted] = (
                    prediction_rows(selection, published, drafts) if runs else iter(())
                )
                labels += [label for track in drafts.values() for label in track.values()]
                contents.runs.update(run for run, track in drafts.items() if track)
                labels += [*published.pretags.values(), *_judges_labels(evidence, outcome), *edits]
                _count(contents, selection, published)
            for config, found in rows.items():
                contents.dialogues[config] += bool(writers[config].add(str(dialogue.split), found))
            ratings = [one for one in ratings_in(workspace, name) if one.annotator not in excluded]
            shown = {label.saw for label in (*labels, *accepted.values())}
            shown |= {one.label for one in ratings}
            seen = _may_go_out(selection, labels, accepted, shown)
            if seen := list(map(hidden, seen)) if hidden else seen:
                selection.going_out(stored.corpus, dialogue, seen)
            labels = [outgoing.label(label, stored) for label in (*labels, *seen)]
            shared = outcome if published else Outcome(discarded=outcome.discarded)
            ids = {label.id for label in edits}
            record.write(
                record_line(workspace, dialogue, labels, accepted, shared, ids, ratings, outgoing)
            )
            contents.authors.update(one.annotator for one in ratings)
            contents.rounds.update(one.round for one in ratings)
            contents.authors.update(label.author for label in (*labels, *accepted.values()))
    contents.rows = {config: writer.rows for config, writer in writers.items() if writer.rows}
    if not contents.rows:
        path.unlink()
    return contents


def _main_rows(published: Published, titles: Mapping[str, str]) -> Iterator[Row]:
    cells = {title: published.dialogue.meta.get(column) for column, title in titles.items()}
    return (row | cells for row in published.rows_with_votes())


def _judges_labels(evidence: Evidence, outcome: Outcome) -> list[Label]:
    """Return the labels that an adjudicator wrote and from which an accepted value comes."""
    accepted = outcome.fields("accepted").values()
    ids = {one.label for fields in accepted for one in fields.values() if one.reason == WRITTEN}
    judged = (x for x in evidence.every_label() if x.origin.mode == Mode.ADJUDICATION)
    return list({label.id: label for label in judged if label.id in ids}.values())


def _reviewers_edits(reader: EvidenceReader, evidence: Evidence) -> list[Label]:
    """Return the edits that named annotators made in review sheets, without their beliefs."""
    ledgers = {field.name for field in evidence.versions.newest.belief_fields}
    return [
        replace(x, values={n: v for n, v in x.values.items() if n not in ledgers})
        for x in evidence.edits
        if reader.authors[x.author].kind == "annotator" and evidence.hears(x.author, reader.policy)
    ]


def _may_go_out(
    selection: Selection,
    labels: Sequence[Label],
    accepted: Mapping[int, Label],
    shown: Collection[int | None],
) -> list[Label]:
    """Return the labels that annotators saw or rated (`shown`) and that may be published too.

    Those are a run's or a corpus's labels, and labels whose values all come from published ones. So
    nothing that a person has taken back is published.
    """
    published = {label.id for label in (*labels, *accepted.values())}
    found = get_labels(selection.workspace, filter(None, shown))
    found = {number: label for number, label in sorted(found.items()) if number not in published}

    def stands(label: Label) -> bool:
        if label.sources:
            return all(map(stands, first_given(selection.workspace, label).values()))
        kind = selection.outgoing.authors[label.author].kind
        return label.id in published or kind in ("run", "import")

    return [label for label in found.values() if stands(label)]


def _count(contents: Contents, selection: Selection, published: Published) -> None:
    for labels, sources in (
        (published.accepted, published.sources),
        (published.pretags, published.pretag_sources),
    ):
        contents.sources.update((sources[turn], label.author) for turn, label in labels.items())
    contents.pretags += len(published.pretags)
    contents.runs.update(label.author for label in published.pretags.values())
    for turn, reason in published.outcome.reasons().items():
        label, fields = published.accepted[turn], published.outcome.turns[turn]
        if reason == CHOSEN:
            contents.chosen += 1
        elif reason == WRITTEN:
            contents.written += 1
            is_person = selection.outgoing.authors[label.author].kind == "annotator"
            contents.credited_to_judge += is_person and label.origin.mode == Mode.ADJUDICATION
        elif reason not in (IMPORTED, RUN):
            contents.rules[reason] += 1
        drafts = (one.label for one in fields.values() if one.reason == RUN and one.label)
        runs = {draft.author for draft in get_labels(selection.workspace, drafts).values()}
        contents.accepted_runs.update(runs)
        contents.runs.update(runs)
        if people := max(one.answered for one in fields.values()):
            contents.labelled_by[people] += 1
        contents.disputed_fields.update(n for n, one in fields.items() if one.state == "disputed")
        hows = [maker.origin for maker in _makers(selection, label)]
        judged = any(one.reason in (CHOSEN, WRITTEN) for one in fields.values())
        contents.any_judged |= judged
        contents.whole_dialogue += judged or any(how.whole_dialogue for how in hows)
        if modes := sorted({str(how.mode) for how in hows if how.mode}):
            contents.modes[" and ".join(modes)] += 1
        contents.guideline_versions.update(filter(None, (how.guideline_version for how in hows)))
        contents.runs.update(_runs_behind(selection, label))


def _runs_behind(selection: Selection, label: Label) -> Iterator[int]:
    """Yield the ids of the runs whose pre-tags a label's author saw, directly or through others."""
    while label.saw:
        label = get_label(selection.workspace, label.saw)
        drafted = any(value is not None for value in label.values.values())
        if drafted and selection.outgoing.authors[label.author].kind == "run":
            yield label.author


def _makers(selection: Selection, label: Label) -> Sequence[Label]:
    """Return a label together with the labels from which it copied values."""
    return [label, *first_given(selection.workspace, label).values()]
