"""Which rules or fitted model drafts each field of each dialogue."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from annotate.pretag.builtin import persuasion, support
from annotate.pretag.builtin.rulebook import Case, Reading
from annotate.pretag.drafts import Draft
from schemas.dialogue import Dialogue, Example
from schemas.identity import fold_of
from schemas.registry import get_scheme
from schemas.scheme import Scheme

if TYPE_CHECKING:
    from annotate.pretag.builtin.learner import Learner

VERSION = 1
"""Part of a run's identity. Raise it with any change that alters a draft."""

_RULEBOOKS = {"persuasion": persuasion.RULEBOOK, "support": support.RULEBOOK}
_LEAST_TURNS = 20
_FEW_TURNS = 400


class BuiltinTagger:
    """Drafts every field of every scheme, with no key and no download.

    `examples` are accepted labels of any scheme. Those in the test split are ignored. A dialogue
    whose twin group is among the examples is drafted by models fitted without its fold.
    """

    def __init__(self, examples: Iterable[Example] = ()) -> None:
        usable = (example for example in examples if example.dialogue.split != "test")
        self._examples = sorted(usable, key=lambda example: example.dialogue.id)
        self._groups = {example.dialogue.group for example in self._examples}
        self._cases: dict[str, dict[str, list[Case]]] = {}
        self._learners: dict[tuple[str, str], Learner] = {}

    def tag(self, dialogues: Sequence[Dialogue]) -> list[list[Draft]]:
        """For each dialogue, a draft of each turn to label, whatever else is tagged with it."""
        tagged: list[list[Draft]] = []
        batches: dict[tuple[str, int | None], tuple[list[Reading], list[Draft]]] = {}
        for dialogue in dialogues:
            readings = list(_RULEBOOKS[dialogue.scheme].read(dialogue))
            tagged.append([Draft(reading.turn, dict(reading.values)) for reading in readings])
            if readings:
                fold = fold_of(dialogue) if dialogue.group in self._groups else None
                batch = batches.setdefault((dialogue.scheme, fold), ([], []))
                batch[0].extend(readings)
                batch[1].extend(tagged[-1])
        for (scheme, fold), (readings, drafts) in batches.items():
            for name in self._fitted(scheme):
                results = self._learner(scheme, name).draft(readings, fold)
                for draft, (value, confidence) in zip(drafts, results, strict=True):
                    draft.values[name] = value
                    if confidence is not None:
                        draft.confidence[name] = confidence
        return tagged

    def notes(self, scheme: Scheme) -> list[str]:
        """For the user: where each field's drafts come from, and which are weak."""
        fitted, caveats = self._fitted(scheme.name), _RULEBOOKS[scheme.name].caveats
        notes = []
        for name in (field.name for field in scheme.fields):
            if name not in fitted:
                notes.append(f"{name}: drafted by rules for English. {caveats[name]}")
            else:
                turns = len(fitted[name])
                few = " That is few, so it is still weak." if turns < _FEW_TURNS else ""
                notes.append(f"{name}: fitted on {turns:,} accepted turns.{few}")
        return notes

    def _fitted(self, scheme: str) -> dict[str, list[Case]]:
        """The fields with enough accepted values, and not all alike, to learn from."""
        if scheme not in self._cases:
            found: dict[str, list[Case]] = {}
            for example in (e for e in self._examples if e.dialogue.scheme == scheme):
                fold = fold_of(example.dialogue)
                for reading in _RULEBOOKS[scheme].read(example.dialogue):
                    values = example.track.get(reading.turn, {})
                    for name in (name for name in reading.evidence if _given(values.get(name))):
                        found.setdefault(name, []).append(Case(fold, reading, values[name]))
            self._cases[scheme] = {
                name: cases
                for name, cases in found.items()
                if len(cases) >= _LEAST_TURNS and any(c.value != cases[0].value for c in cases)
            }
        return self._cases[scheme]

    def _learner(self, scheme: str, name: str) -> "Learner":
        # scikit-learn takes a second to import, which an empty workspace need not wait for.
        from annotate.pretag.builtin.learner import Learner

        if (scheme, name) not in self._learners:
            field, cases = get_scheme(scheme).field(name), self._fitted(scheme)[name]
            self._learners[scheme, name] = Learner(field, cases, _LEAST_TURNS)
        return self._learners[scheme, name]


def _given(value: Any) -> bool:
    parts = value.values() if isinstance(value, Mapping) else [value]
    return any(part is not None for part in parts)
