"""What a benchmark's card says: its labels' meanings, the audit, and the models behind it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from annotate.output.phrases import listed
from annotate.output.tables import Table
from annotate.workspace.dialogues import field_keys
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import get_label
from exports.benchmarks.question_file import BASELINES
from exports.card_definitions import DefinedField, defined_fields
from exports.provenance import labelled_by
from exports.selection import Published, Selection
from guidelines.loader import Guidelines
from schemas.estimates import Estimate

_STAND_IN = re.compile(r"(imported|file)-\d+")
"""The published name of an imported file's author, whom the lead did not name."""
_UNNAMED = "an unnamed model, in an imported file"


@dataclass(frozen=True)
class FieldAudit:
    """The size of one kind of question in a benchmark, and the baselines' accuracy on it."""

    questions: int
    dialogues: int
    baselines: dict[str, Estimate]
    easy_for: str | None = None
    """The key of the best baseline, if it gets at least halfway from chance to a perfect score."""


def audit_table(fields: Mapping[str, FieldAudit]) -> Table:
    """Return the baselines' accuracy as a table, with a row for each kind of question."""
    rows = [
        [name, f"{one.questions:,}", *(f"{x.value:.1%}" for x in one.baselines.values())]
        for name, one in fields.items()
    ]
    columns = ["Field", "Count", *BASELINES.values()]
    return Table("audit", "Accuracy without reading the dialogue", columns, rows)


def easy_kinds(fields: Mapping[str, FieldAudit]) -> list[str]:
    """Return a sentence on the kinds of question that a baseline finds easy, if there are any."""
    easy = [
        f'{name} ({one.baselines[one.easy_for].value:.0%} by "{BASELINES[one.easy_for]}")'
        for name, one in fields.items()
        if one.easy_for
    ]
    if not easy:
        return []
    return [
        f"A baseline scores far above chance on {listed(easy)}. A model's score there means "
        "little unless it is higher."
    ]


def asked_fields(
    selection: Selection, texts: Guidelines, kinds: Iterable[str]
) -> list[DefinedField]:
    """Return the definitions of the fields that these kinds of question ask about.

    A benchmark does not publish the guidelines, so each is cut to the first paragraph, as in the
    questions.
    """
    asked, found = {kind.partition(":")[0] for kind in kinds}, []
    for scheme in selection.schemes:
        keys = field_keys(selection.workspace, scheme)
        fields = [field for field in scheme.fields if keys[field.name] in asked]
        for one in defined_fields(fields, texts.definitions(scheme)):
            options = [(name, _opening(text)) for name, text in one.options]
            found.append(DefinedField(keys[one.name], _opening(one.text), options))
    return found


def _opening(text: str) -> str:
    """Return a text's first paragraph, without a last sentence that leads into a list."""
    return re.sub(r"(?<=[.!?])\s+[^.!?]*:$", "", text.partition("\n\n")[0])


class ModelsBehind:
    """A record of the models that made a benchmark's labels, or whose drafts people corrected."""

    def __init__(self, selection: Selection) -> None:
        self._workspace, self._outgoing = selection.workspace, selection.outgoing
        self._evidence = {
            one.name: EvidenceReader(selection.workspace, one.name) for one in selection.schemes
        }
        self._drafters: set[str] = set()
        self._makers: set[str] = set()
        self._labels: Counter[str] = Counter()
        """The number of accepted labels that were made by a `model`, `simulated` or `other`."""

    def add(self, published: Published) -> None:
        """Note the models behind one dialogue's answers, and behind any vote for them."""
        authors, stored = self._outgoing.authors, published.stored
        for label in self._evidence[stored.scheme].read(stored).every_label():
            while label.saw:
                label = get_label(self._workspace, label.saw)
                if (seen := authors[label.author]).kind == "run" or seen.origin == "model":
                    name = self._outgoing.name(seen.id)
                    model = seen.details.get("model", "").rpartition("/")[2]  # It may be a path.
                    if _STAND_IN.fullmatch(name):
                        self._drafters.add(model or _UNNAMED)
                    else:
                        self._drafters.add(name if model in name else f"{model} ({name})")
        accepted = published.outcome.fields("accepted").values()
        labels = {x.label for own in accepted for x in own.values() if x.label}
        for number in labels:
            maker = authors[get_label(self._workspace, number).author]
            if maker.origin == "model" and maker.kind == "annotator":
                self._labels["simulated"] += 1
            elif maker.origin == "model":
                self._labels["model"] += 1
                name = self._outgoing.name(maker.id)
                named = (
                    _UNNAMED
                    if _STAND_IN.fullmatch(name)
                    else f'a model that is recorded as "{name}"'
                )
                self._makers.add(labelled_by(maker) if maker.details.get("labels_of") else named)
            else:
                self._labels["other"] += 1

    def _share(self, makers: str) -> str:
        return "all" if self._labels[makers] == self._labels.total() else "some"

    def notes(self) -> list[str]:
        """Return the sentences that name those models."""
        notes = []
        if simulated := self._labels["simulated"]:
            notes.append(
                f"Simulated annotators, not people, made {self._share('simulated')} of the labels. "
                "They show how the tool works, and a score on them is no evidence about a model."
            )
        if self._drafters:
            who = "Annotators" if simulated else "People"
            notes.append(
                f"{who} corrected the labels from drafts by {', '.join(sorted(self._drafters))}. "
                "Corrected labels stay close to their drafts, so they flatter that model."
            )
        if self._makers:
            notes.append(
                f"{self._share('model').capitalize()} of the labels were made by "
                f"{' or by '.join(sorted(self._makers))}. Accuracy on them is agreement with that "
                "model, and flatters it."
            )
        return notes
