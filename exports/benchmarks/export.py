"""`exports benchmark`: choosing the questions, auditing them and writing their folder."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from annotate.output.phrases import counted
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import field_keys
from annotate.workspace.named_ids import Ids
from annotate.workspace.releases import release_details
from exports.benchmarks.audit import Audit, audit
from exports.benchmarks.card import (
    FieldAudit,
    ModelsBehind,
    asked_fields,
    audit_table,
    easy_kinds,
)
from exports.benchmarks.facts import Fact, FactReader
from exports.benchmarks.harness_tasks import remove_bytecode, write_tasks
from exports.benchmarks.options import Item, with_options
from exports.benchmarks.prompts import to_question
from exports.benchmarks.question_file import KIND, QUESTIONS, Question
from exports.benchmarks.quotations import reveals_a_later_message
from exports.folder import writing_export
from exports.pages import configuration, write_page
from exports.provenance import Provenance, provenance
from exports.release_details import updated
from exports.result import ExportResult
from exports.selection import Selection
from guidelines.loader import Guidelines
from guidelines.questions import load_wordings
from schemas.errors import InputError
from schemas.estimates import mean
from schemas.identity import spell_split
from schemas.published import ReleaseDetails
from schemas.results import short_repr

MOST_MESSAGES = 2_000
"""The most messages that a dialogue may have, since each question repeats all before it."""

_Audited = Mapping[str, tuple[Sequence[Item], Audit]]


@dataclass
class BenchmarkResult(ExportResult):
    """The result of `export_benchmark`, whose `rows` are questions."""

    questions: int = 0
    fields: dict[str, FieldAudit] = field(default_factory=dict)
    """The audit of each kind of question, by the `field` of its rows."""
    given_away: dict[str, str] = field(default_factory=dict)
    """For each kind of question that the audit left out, the reason."""
    omitted: list[str] = field(default_factory=list)
    """Sentences on the questions that were left out. They are among the `notes` too."""
    cautions: list[str] = field(default_factory=list)
    """Sentences on questions that were kept though they may be easy. They are in `notes` too."""
    models: list[str] = field(default_factory=list)
    """Sentences that name the models which made or drafted the labels."""

    __repr__ = short_repr


def export_benchmark(
    folder: str | Path,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    ids: Ids | None = None,
    split: str = "test",
    seed: int = 0,
    guidelines: str | Path | None = None,
    keep: str | Sequence[str] = (),
    title: str | None = None,
    licence: str | None = None,
) -> BenchmarkResult:
    """Write multiple-choice questions about the accepted labels, and audit them.

    The folder gets questions.jsonl, a card with the accuracy of baselines that cannot read the
    dialogue, and tasks for Inspect and lm-evaluation-harness.

    Args:
        folder: A new or empty folder, or an earlier benchmark to replace.
        workspace: The workspace's folder.
        scheme: Ask only about this scheme.
        ids: Ask only about these dialogues, given as ids or a file of ids.
        split: The split whose dialogues to ask about.
        seed: The seed with which wrong options are drawn and answers are placed.
        guidelines: A folder whose files replace the scheme's, such as `SCHEME/questions.toml`.
        keep: Kinds of question, such as `move:next`, to keep even if the audit finds that they
            give their answers away. The card then says so.
        title: The title on the card.
        licence: The Hub's id of the licence of your own dialogues and labels, for this benchmark
            only. By default it is the one that `export_dataset` was given.
    """
    split, result = spell_split(split), BenchmarkResult(Path(folder))
    manifest: dict[str, Any] = {"split": split, "seed": seed}
    remove_bytecode(result.path)
    with (
        open_workspace(workspace) as opened,
        opened.transaction(write=False),
        writing_export(result.path, KIND, manifest) as new,
    ):
        details = updated(release_details(opened), {"licence": licence}, None, None)
        selection = Selection(opened, scheme=scheme, ids=ids, split=split)
        texts = opened.guidelines(guidelines)
        facts = _read_facts(selection, texts, result)
        audited = _audited_items(facts, seed, _kept_kinds(keep, facts), result)
        with (new / QUESTIONS).open("w", encoding="utf-8", newline="\n") as file:
            for question in _questions(audited):
                file.write(question.model_dump_json() + "\n")
                result.count(KIND, split, 1)
        if not result.rows and (selection.corpora or selection.left_out["other_split"]):
            raise _no_questions(split, result, has_labels=bool(selection.corpora))
        selection.conclude(result)
        result.questions = result.rows
        manifest.update(questions=result.rows, left_out=result.left_out, models=result.models)
        write_tasks(new)
        origins = provenance(selection)
        defined = asked_fields(selection, texts, result.fields)
        shown = {"title": (title or "").strip(), "split": split, "seed": seed, "defined": defined}
        _write_card(new, result, origins, details, shown)
    result.notes[:0] = [*result.omitted, *_remedies(result), *result.cautions]
    result.notes += [*result.models, *origins.notes(details.licence)]
    return result


def _write_card(
    folder: Path,
    result: BenchmarkResult,
    origins: Provenance,
    details: ReleaseDetails,
    shown: Mapping[str, Any],
) -> None:
    """Write the benchmark's README.md. `shown` has its title, split, seed and definitions."""
    head = {
        **({"pretty_name": shown["title"]} if shown["title"] else {}),
        "license": origins.licences(details.licence),
        "task_categories": ["multiple-choice"],
        "configs": [configuration(folder, "default", {shown["split"]: QUESTIONS})],
    }
    write_page(
        folder,
        KIND,
        head,
        result=result,
        origins=origins,
        details=details,
        licence=details.licence,
        table=audit_table(result.fields),
        kinds={name.partition(":")[2] for name in result.fields},
        **shown,
    )


def _no_questions(split: str, result: BenchmarkResult, has_labels: bool) -> InputError:
    remedy = "Accept more labels, or name another split with --split."
    if not has_labels:
        remedy += f" To move dialogues there, run `annotate import FILE --split {split}` on them."
    return InputError(
        f"The {split} split has no accepted labels that give a question. "
        f"{' '.join([*result.omitted, *_remedies(result), remedy])}"
    )


def _remedies(result: BenchmarkResult) -> list[str]:
    """Return a sentence on how to keep the questions that the audit left out, if it left any."""
    options = " ".join(f"--keep {shlex.quote(name)}" for name in result.given_away)
    if not options:
        return []
    return [f"To publish the questions that give their answers away all the same, add {options}."]


def _kept_kinds(keep: str | Sequence[str], kinds: Collection[str]) -> set[str]:
    """Return the kinds of question that `keep` names. Raise InputError for an unknown one."""
    kept = {keep} if isinstance(keep, str) else set(keep)
    if kinds and (unknown := sorted(kept.difference(kinds))):
        raise InputError(
            f"--keep: there is no kind of question {unknown[0]!r:.80}. Choose {', '.join(kinds)}."
        )
    return kept


def _read_facts(
    selection: Selection, texts: Guidelines, result: BenchmarkResult
) -> dict[str, list[Fact]]:
    """Return the selection's facts by kind of question, and note what is behind the labels."""
    facts: dict[str, list[Fact]] = defaultdict(list)
    models = ModelsBehind(selection)
    for scheme in selection.schemes:
        wordings, definitions = load_wordings(texts, scheme), texts.definitions(scheme)
        keys = field_keys(selection.workspace, scheme)
        for published in selection.dialogues(scheme):
            if len(published.dialogue.utterances) > MOST_MESSAGES:
                raise InputError(
                    f"{published.dialogue.id} has over {MOST_MESSAGES:,} messages, the limit of "
                    "`exports benchmark`. Name the other dialogues with --ids."
                )
            models.add(published)
            for one in scheme.fields:
                name = keys[one.name]
                reader = FactReader(published, one, definitions[one.name])
                for kind, wording in wordings[one.name].items():
                    key = name if kind == "value" else f"{name}:{kind}"
                    facts[key] += reader.facts(kind, wording)
    result.models = models.notes()
    return {name: own for name, own in facts.items() if own}


def _audited_items(
    facts: Mapping[str, list[Fact]], seed: int, keep: Collection[str], result: BenchmarkResult
) -> _Audited:
    """Return the items and audit of each kind that passes or is in `keep`, and note the rest."""
    passed = {}
    for name, found_facts in facts.items():
        own = [fact for fact in found_facts if not _names_a_later_message(fact)]
        if revealing := len(found_facts) - len(own):
            result.omitted.append(
                f"{name}: left out {counted(revealing, 'question')} whose concern quotes a later "
                "message."
            )
        items = with_options(own, Random(f"{seed} {name}"))
        if lacking := len(own) - len(items):
            result.omitted.append(
                f"{name}: left out {counted(lacking, 'question')} of {len(own):,}, for lack of a "
                "right option or a clearly wrong one."
            )
        if not items:
            continue
        found = audit(items)
        if found.giveaway and name not in keep:
            result.given_away[name] = found.giveaway
            result.omitted.append(f"{name}: left out all its questions, since {found.giveaway}.")
            continue
        if found.giveaway:
            result.cautions.append(
                f"{name}: its questions were kept on request, although {found.giveaway}."
            )
        if borrowed := sum(item.borrowed for item in items):
            result.cautions.append(
                f"{name}: the wrong options of {counted(borrowed, 'question')} may come from other "
                "dialogues, so the topic alone may tell a reader the answer."
            )
        dialogues = [item.fact.dialogue.id for item in items]
        baselines = {rule: mean(dialogues, credits) for rule, credits in found.credits.items()}
        result.fields[name] = FieldAudit(len(items), len(set(dialogues)), baselines, found.easy_for)
        passed[name] = items, found
    result.cautions += easy_kinds(result.fields)
    return passed


def _names_a_later_message(fact: Fact) -> bool:
    return bool(fact.concern) and reveals_a_later_message(fact.concern, fact.dialogue, fact.turn)


def _questions(audited: _Audited) -> Iterator[Question]:
    """Yield the rows dialogue by dialogue, in turn order."""
    places: dict[str, list[tuple[int, str, int]]] = defaultdict(list)
    for name, (items, _) in audited.items():
        for number, item in enumerate(items):
            places[item.fact.dialogue.id].append((item.fact.turn, name, number))
    for dialogue, own in places.items():
        asked: Counter[tuple[int, str]] = Counter()
        for turn, name, number in sorted(own):
            items, found = audited[name]
            asked[turn, name] += 1
            baselines = {rule: credits[number] for rule, credits in found.credits.items()}
            row_id = f"{dialogue}#{turn}/{name}/{asked[turn, name]}"
            yield to_question(row_id, name, items[number], baselines)
