"""Writing the dataset card (README.md) from what the workspace has on record."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow.parquet as pq

from annotate.workspace.database import Workspace
from annotate.workspace.erasures import erased_counts
from annotate.workspace.labels import Author
from annotate.workspace.outcomes import MIXED_AUTHORS, SIMULATED_AUTHORS, outcome_of
from annotate.workspace.twin_choice import chosen_dialogues
from exports.annotations import added_names
from exports.card_values import holds
from exports.contents import Contents
from exports.pages import configuration, write_page
from exports.parquet import Row, outcome_columns
from exports.provenance import Provenance, labelled_by, provenance
from exports.release_details import STATEMENTS
from exports.releases import History
from exports.result import ExportResult
from exports.selection import Selection
from guidelines.builtin import SCHEMES
from qc.estimates.presentation import describe_basis, entries, written
from qc.estimates.results import Estimates, LabelEstimate
from qc.estimates.run_checks import RunCheck, run_checks
from qc.estimates.workspace_evidence import scheme_estimates
from qc.reports.card_facts import AgreementFact, agreement_facts, label_counts
from qc.stats.sample_means import RARE_BELOW
from schemas.consensus.evidence import RULES
from schemas.consensus.outcome import CHOSEN, WRITTEN
from schemas.estimates import Estimate
from schemas.published import ReleaseDetails
from schemas.scheme import Scheme

_SIZES = {1_000: "n<1K", 10_000: "1K<n<10K", 100_000: "10K<n<100K", 1_000_000: "100K<n<1M"}


@dataclass(frozen=True)
class LabelCredit:
    scheme: str
    source: str
    who: str
    turns: int


@dataclass(frozen=True)
class ModelLabels:
    """The rows that an accepted run labelled, with what people found in samples of its work."""

    scheme: str
    run: str
    turns: int
    checks: list[RunCheck]


@dataclass(frozen=True)
class Facts:
    """The facts about an exported dataset from which its card and croissant.json are written."""

    title: str
    details: ReleaseDetails
    history: History
    result: ExportResult
    contents: Sequence[Contents]
    origins: Provenance
    makers: list[LabelCredit]
    runs: list[Author]
    simulated: bool
    agreement: list[tuple[str, AgreementFact]]
    estimates: list[Estimates]
    """The estimated shares of the labels, for each scheme that has a random blind sample."""
    model_labelled: list[ModelLabels]
    overruled: dict[str, int]
    """For each scheme, the turns at which a judge decided against some annotator's answer."""
    erased: dict[str, dict[str, int]]


def gather_facts(
    selection: Selection,
    result: ExportResult,
    contents: Sequence[Contents],
    details: ReleaseDetails,
    history: History,
) -> Facts:
    workspace, authors = selection.workspace, selection.outgoing.authors
    recorded = [authors[author] for one in contents for author in one.authors]
    return Facts(
        title=details.title or _untitled(contents),
        details=details,
        history=history,
        result=result,
        contents=contents,
        origins=provenance(selection),
        makers=[credit for one in contents for credit in _credits(selection, one)],
        runs=[
            replace(authors[run], name=selection.outgoing.name(run))
            for run in sorted({run for one in contents for run in one.runs})
        ],
        simulated=any(one.kind == "annotator" and one.origin == "model" for one in recorded),
        agreement=[
            (one.scheme.name, fact)
            for one in contents
            if sum(authors[author].kind == "annotator" for author in one.authors) > 1
            for fact in agreement_facts(workspace, one.scheme, selection.named)
        ],
        estimates=[] if selection.named else list(_estimates(workspace, contents)),
        model_labelled=[
            ModelLabels(
                one.scheme.name,
                selection.outgoing.name(run),
                turns,
                run_checks(workspace, one.scheme, authors[run]),
            )
            for one in contents
            for run, turns in sorted(one.accepted_runs.items())
        ],
        overruled={one.scheme.name: _overruled_turns(selection, one) for one in contents},
        erased={
            kind: dict(sorted(erased_counts(workspace, kind).items()))
            for kind in ("remove", "redact")
        },
    )


def _credits(selection: Selection, contents: Contents) -> list[LabelCredit]:
    """Count a scheme's published turns by who labelled them, with all annotators as one entry."""
    turns: Counter[tuple[str, str]] = Counter()
    for (source, number), count in sorted(contents.sources.items()):
        author = selection.outgoing.authors[number]
        shared = re.sub(r"\d+$", "N", source) if author.kind == "annotator" else source
        turns[shared, _who(source, author, contents)] += count
    return [LabelCredit(contents.scheme.name, *key, count) for key, count in turns.items()]


def _overruled_turns(selection: Selection, contents: Contents) -> int:
    """Count the turns that a judge decided, and whose `votes` show that an annotator differed.

    A verdict may cover a whole dialogue, so it also decides turns on which everyone agreed.
    """
    if not contents.chosen + contents.written:
        return 0
    workspace, count = selection.workspace, 0
    for name in chosen_dialogues(workspace, contents.scheme.name):
        if selection.named is None or name in selection.named:
            outcome = outcome_of(workspace, name, with_runs=True)
            accepted = outcome.fields("accepted")
            count += sum(
                any(one.gave < one.answered for one in accepted[turn].values())
                for turn, reason in outcome.reasons().items()
                if reason in (CHOSEN, WRITTEN)
            )
    return count


def _built_in_origin(scheme: Scheme) -> str | None:
    """Return the name of the built-in scheme of which this is a version or a copy, or None."""
    names = {field.name for field in scheme.fields}
    for paper in SCHEMES.values():
        kept = scheme.rulebook or all(field.name in names for field in paper.fields)
        if kept and scheme.roles == paper.roles:
            return paper.name
    return None


def _is_built_in(contents: Iterable[Contents]) -> bool:
    return all(_built_in_origin(one.scheme) for one in contents)


def _untitled(contents: Sequence[Contents]) -> str:
    if _is_built_in(contents):
        return "Theory-of-Mind dialogue annotations"
    return f"Dialogue annotations: {', '.join(one.scheme.name for one in contents)}"


def _estimates(workspace: Workspace, contents: Iterable[Contents]) -> Iterator[Estimates]:
    return (found for one in contents if (found := scheme_estimates(workspace, one.scheme)).fields)


def _quotable(figure: Estimate, label: LabelEstimate) -> str:
    """Format an estimate of a label. A rare label gets only its interval, with a star.

    The sample may have missed such a label, and 0% would be wrong if the rows have it.
    """
    if not (label.rare and figure.ci95):
        return written(figure, label.kind)
    return f"{' to '.join(written(end, label.kind) for end in figure.ci95)} *"


def _is_checked_whole(facts: Facts) -> bool:
    """Tell whether people labelled every turn, so that counts describe the whole corpus."""
    by_people = all(
        not one.accepted_runs and all(source.startswith("people:") for source, _ in one.sources)
        for one in facts.contents
    )
    return by_people and facts.result.left_out.keys() <= {"twin", "discarded"}


def write_card(folder: Path, facts: Facts) -> None:
    licences, rows = facts.origins.licences(facts.details.licence), facts.result.rows
    tags = ["dialogue", "tomkit"]
    if _is_built_in(facts.contents):
        tags.insert(0, "theory-of-mind")
    head = {
        "pretty_name": facts.title,
        "license": licences[0] if len(licences) == 1 else licences,
        "task_categories": ["text-classification", "text-generation"],
        "size_categories": [next((s for n, s in _SIZES.items() if rows < n), "1M<n<10M")],
        "tags": tags,
        "configs": [
            configuration(folder, name, {split: f"{name}/{split}.parquet" for split in splits})
            for name, splits in facts.result.splits.items()
        ],
    }
    write_page(
        folder,
        "dataset",
        head,
        **vars(facts),
        label_counts=[
            label_counts(one.scheme, _published_rows(folder, one))
            for one in facts.contents
            if one.scheme.name in one.rows
        ],
        licence=facts.details.licence,
        statements=STATEMENTS,
        holds=holds,
        rule_meanings=RULES,
        added_names=added_names,
        outcome_columns=outcome_columns,
        follows=_built_in_origin,
        describe_basis=describe_basis,
        entries=entries,
        written=written,
        quotable=_quotable,
        rare_below=RARE_BELOW,
        checked_whole=_is_checked_whole(facts),
    )


def _published_rows(folder: Path, contents: Contents) -> Iterator[Row]:
    """Read back the rows of a scheme's main configuration, without their history."""
    name = contents.scheme.name
    columns = [column for column in contents.columns[name] if column != "history"]
    for split in contents.rows[name]:
        with pq.ParquetFile(folder / name / f"{split}.parquet") as file:
            for batch in file.iter_batches(1_000, columns=columns):
                yield from batch.to_pylist()


def _who(source: str, author: Author, contents: Contents) -> str:
    simulated = author.origin == "model"
    if author.kind == "annotator":
        who = "annotators or judges" if contents.credited_to_judge else "annotators"
        return f"simulated {who}, not people" if simulated else who
    if author.kind == "lead":
        return "set by the study's lead"
    if author.name in (MIXED_AUTHORS["people"], SIMULATED_AUTHORS):
        whose = "simulated annotators'" if simulated else "annotators'"
        verdicts = " or judges' verdicts" if contents.any_judged else ""
        return f"put together, field by field, from {whose} answers{verdicts}"
    if author.name in MIXED_AUTHORS.values():
        return "put together, field by field, from labels of which people made only some"
    maker = (
        f"the model {Path(author.details['model']).name}"
        if "model" in author.details
        else labelled_by(author)
    )
    if "kept" in author.details:
        maker = f"{maker}, calibrated with the built-in tagger (see the runs below)"
    if source.startswith("pretag:"):
        return f"a pre-tag that nobody checked; {maker}"
    return f"{maker}; accepted without a person's check" if author.kind == "run" else maker
