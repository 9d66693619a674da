"""`exports benchmark`: choosing the questions, auditing them and writing their folder."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from annotate.output.phrases import counted
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import field_keys
from annotate.workspace.named_ids import Ids
from exports.benchmarks.audit import Audit, audit
from exports.benchmarks.card import FieldAudit, ModelsBehind, asked_fields, audit_table
from exports.benchmarks.facts import Fact, FactReader
from exports.benchmarks.harness_tasks import remove_bytecode, write_tasks
from exports.benchmarks.options import Item, with_options
from exports.benchmarks.prompts import to_question
from exports.benchmarks.question_file import KIND, QUESTIONS, Question
from exports.folder import writing_export
from exports.pages import configuration, write_page
from exports.provenance import provenance
from exports.result import ExportResult
from exports.selection import Selection
from guidelines.loader import Guidelines
from guidelines.questions import load_wordings
from schemas.errors import InputError
from schemas.estimates import mean
from schemas.identity import spell_split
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
    """
    split, result = spell_split(split), BenchmarkResult(Path(folder))
    manifest: dict[str, Any] = {"split": split, "seed": seed}
    remove_bytecode(result.path)
    with (
        open_workspace(workspace) as opened,
        opened.transaction(write=False),
        writing_export(result.path, KIND, manifest) as new,
    ):
        selection = Selection(opened, scheme=scheme, ids=ids, split=split)
        texts = opened.guidelines(guidelines)
        facts = _read_facts(selection, texts, result)
        audited = _audited_items(facts, seed, result)
        with (new / QUESTIONS).open("w", encoding="utf-8", newline="\n") as file:
            for question in _questions(audited):
                file.write(question.model_dump_json() + "\n")
                result.count(KIND, split, 1)
        if not result.rows and (selection.corpora or selection.left_out["other_split"]):
            raise InputError(
                f"The {split} split has no accepted labels that give a question. "
                f"{' '.join([*result.notes, 'Accept more labels, or name another with --split.'])}"
            )
        selection.conclude(result)
        result.questions = result.rows
        manifest.update(questions=result.rows, left_out=result.left_out, models=result.models)
        write_tasks(new)
        origins = provenance(selection)
        head = {
            "license": origins.licences(""),
            "task_categories": ["multiple-choice"],
            "configs": [configuration(new, "default", {split: QUESTIONS})],
        }
        shown = {
            "table": audit_table(result.fields),
            "defined": asked_fields(selection, texts, result.fields),
            "kinds": {name.partition(":")[2] for name in result.fields},
            "split": split,
            "seed": seed,
        }
        write_page(new, KIND, head, result=result, origins=origins, licence="", **shown)
    result.notes += result.models
    return result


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


def _audited_items(facts: Mapping[str, list[Fact]], seed: int, result: BenchmarkResult) -> _Audited:
    """Return the items and audit of each kind of question that passes, and note the rest."""
    passed = {}
    for name, own in facts.items():
        items = with_options(own, Random(f"{seed} {name}"))
        if lacking := len(own) - len(items):
            result.notes.append(
                f"{name}: left out {counted(lacking, 'question')} of {len(own):,}, for lack of a "
                "right option or a clearly wrong one."
            )
        if not items:
            continue
        found = audit(items)
        if found.giveaway:
            result.given_away[name] = found.giveaway
            result.notes.append(f"{name}: left out all its questions, since {found.giveaway}.")
            continue
        if borrowed := sum(item.borrowed for item in items):
            result.notes.append(
                f"{name}: the wrong options of {counted(borrowed, 'question')} may come from other "
                "dialogues, so the topic alone may tell a reader the answer."
            )
        dialogues = [item.fact.dialogue.id for item in items]
        baselines = {rule: mean(dialogues, credits) for rule, credits in found.credits.items()}
        result.fields[name] = FieldAudit(len(items), len(set(dialogues)), baselines)
        passed[name] = items, found
    return passed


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
