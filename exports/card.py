"""The dataset card, filled in from the workspace's record."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import yaml

from annotate.corpora.catalogue import CATALOGUE
from annotate.phrases import counted
from annotate.workspace.database import Workspace
from annotate.workspace.decisions import discarded_dialogues
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import Author, get_label
from exports.credit import Credit
from exports.provenance import provenance
from exports.result import REASONS, ExportResult
from exports.selection import Published
from qc.card_facts import agreement_facts
from schemas.errors import InputError

_SIZES = {1_000: "n<1K", 10_000: "1K<n<10K", 100_000: "10K<n<100K", 1_000_000: "100K<n<1M"}


@dataclass
class Contents:
    """What went out, counted on the way."""

    dialogues: Counter[str] = field(default_factory=Counter)
    sources: Counter[tuple[str, str]] = field(default_factory=Counter)
    corpora: set[str] = field(default_factory=set)
    ids: set[str] = field(default_factory=set)

    def count(self, published: Published) -> None:
        dialogue = published.dialogue
        sources = [*published.sources.values(), *published.pretag_sources.values()]
        self.dialogues[dialogue.scheme] += 1
        self.sources.update((dialogue.scheme, source) for source in sources)
        self.corpora.add(dialogue.corpus)
        self.ids.add(dialogue.id)


def write_card(
    folder: Path,
    workspace: Workspace,
    result: ExportResult,
    contents: Contents,
    credit: Credit,
    licence: str | None,
) -> list[str]:
    """Write README.md, and give what its publisher should be told."""
    if licence and not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", licence):
        raise InputError(
            f"--license takes the Hub's id of a licence, such as cc-by-4.0, not {licence!r}."
        )
    origins = provenance(workspace, contents.corpora)
    makers = [
        (scheme, source, credit.author_of(source), turns)
        for (scheme, source), turns in sorted(contents.sources.items())
    ]
    study = _study(workspace, contents.ids)
    runs = {author.id for _, _, author, _ in makers if author.kind == "run"} | study["runs"]
    licences = origins.licences(licence)
    head = {
        "pretty_name": "Theory-of-Mind dialogue annotations",
        "license": licences[0] if len(licences) == 1 else licences,
        "task_categories": ["text-classification", "text-generation"],
        "size_categories": [next((s for n, s in _SIZES.items() if result.rows < n), "1M<n<10M")],
        "tags": ["theory-of-mind", "dialogue", "tomkit"],
        "configs": [
            _config(name, {split: f"{name}/{split}.parquet" for split in splits})
            for name, splits in result.splits.items()
        ],
    }
    discards = Counter(
        credit.scrub(reason)
        for name, reason in discarded_dialogues(workspace).items()
        if get_dialogue(workspace, name).scheme in contents.dialogues
    )
    _write(
        folder,
        "dataset",
        head,
        result=result,
        dialogues=contents.dialogues,
        origins=origins,
        licence=licence,
        makers=[(s, source, _describe(source, author), n) for s, source, author, n in makers],
        simulated=any(a.kind == "annotator" and a.origin != "people" for _, _, a, _ in makers),
        agreement=[
            (name, fact) for name in contents.dialogues for fact in agreement_facts(workspace, name)
        ],
        runs=[credit.authors[run] for run in sorted(runs)],
        study=study,
        discards=discards.most_common(),
    )
    notes = [f"{corpus.title}: {corpus.terms}" for corpus in origins.public]
    if origins.own and not licence:
        notes.append("The card gives no licence for your own data. Name one with --license.")
    return notes


def write_short_card(
    folder: Path, kind: str, workspace: Workspace, result: ExportResult, corpora: Collection[str]
) -> None:
    """The README.md of another export, so that its sources' terms travel with it."""
    origins = provenance(workspace, corpora)
    head: dict[str, Any] = {"license": origins.licences(None)}
    if files := {path.stem: path.name for path in folder.glob("*.parquet")}:
        head["configs"] = [_config("default", files)]
    _write(folder, "short", head, kind=kind, result=result, origins=origins, licence=None)


def _config(name: str, files: dict[str, str]) -> dict[str, Any]:
    paths = [{"split": split, "path": path} for split, path in files.items()]
    return {"config_name": name, "data_files": paths}


def _study(workspace: Workspace, published: Collection[str]) -> dict[str, Any]:
    """How this study's annotators made the accepted labels that went out."""
    modes: Counter[str] = Counter()
    runs, versions = set(), set()
    rules: Counter[str] = Counter()
    for name, label_id, rule in workspace.db.execute(
        "SELECT dialogue, label, rule FROM accepted a JOIN decisions d ON d.id = a.decision "
        "WHERE rule != 'import'"
    ):
        if name in published:
            label = get_label(workspace, label_id)
            rules[rule] += 1
            modes.update(filter(None, [label.context.get("mode")]))
            versions.add(label.context.get("guideline_version"))
            if label.saw:
                runs.add(get_label(workspace, label.saw).author)
    return {
        "modes": modes,
        "runs": runs,
        "versions": sorted(filter(None, versions)),
        "rules": sorted(rules.items()),
    }


def _describe(source: str, author: Author) -> str:
    if author.kind == "annotator":
        return (
            "an annotator" if author.origin == "people" else "a simulated annotator, not a person"
        )
    known = CATALOGUE.get(author.details.get("layout", ""))
    made = (
        f"{known.labelled_by}, going by the file's layout" if known else f"origin: {author.origin}"
    )
    maker = f"the model {Path(author.details['model']).name}" if "model" in author.details else made
    return f"a pre-tag that nobody checked; {maker}" if source.startswith("pretag:") else maker


def _write(folder: Path, template: str, head: dict[str, Any], **facts: object) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "cards"),
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template(f"{template}.md.j2")
    body = page.render(reasons=REASONS, counted=counted, **facts)
    text = f"---\n{yaml.safe_dump(head, sort_keys=False)}---\n\n{body.strip()}\n"
    (folder / "README.md").write_text(text, encoding="utf-8", newline="\n")


def _as_text(value: object) -> str:
    """Whatever is inserted stays text in Markdown, and in a table's cell."""
    text = f"{value:,}" if isinstance(value, int) else " ".join(str(value).split())
    return re.sub(r"[\\`*\[\]<>|]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)
