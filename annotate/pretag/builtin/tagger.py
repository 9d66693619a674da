"""Which rules or fitted model drafts each field of each dialogue."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from annotate.output.phrases import counted
from annotate.pretag.builtin import resolution
from annotate.pretag.builtin.rulebook import LEAST_TURNS, Fittable, Lesson, Reading
from annotate.pretag.builtin.turn_evidence import RULEBOOKS, read, ruled_fields
from annotate.pretag.taggers.drafts import Draft, unknown_options
from guidelines.builtin import get_scheme
from schemas.dialogue import Dialogue, Example
from schemas.fields import Field
from schemas.identity import fold_of
from schemas.scheme import Scheme

if TYPE_CHECKING:
    from annotate.pretag.builtin.learner import Folds, Learner

VERSION = 2
"""Part of a run's identity. Raise it with any change that alters a draft."""

_FEW_TURNS = 400


class BuiltinTagger:
    """Drafts the fields of any scheme, with no key and no download.

    `examples` are accepted labels of any scheme. Those in the test split are ignored. A dialogue
    whose twin group is among the examples is drafted by models fitted without its fold.
    `schemes` declares those that are not built in, or not as they were shipped.
    """

    def __init__(self, examples: Iterable[Example] = (), schemes: Iterable[Scheme] = ()) -> None:
        usable = (example for example in examples if example.dialogue.split != "test")
        self._examples = sorted(usable, key=lambda example: example.dialogue.id)
        self._groups = {example.dialogue.group for example in self._examples}
        self._schemes = {scheme.name: scheme for scheme in schemes}
        self._lessons: dict[str, dict[str, list[Lesson]]] = {}
        self._learners: dict[tuple[str, str], Learner] = {}
        self._not_english: dict[str, set[str]] = {}

    def tag(self, dialogues: Sequence[Dialogue], *, confidence: bool = True) -> list[list[Draft]]:
        """For each dialogue, a draft of each turn to label, whatever else is tagged with it.

        A field is None where neither a rule nor enough accepted labels can draft it. Without
        `confidence` it fits a third as many models.
        """
        tagged: list[list[Draft]] = []
        batches: dict[tuple[str, str, Folds], list[tuple[Reading, Draft]]] = {}
        for dialogue in dialogues:
            readings = self.read(dialogue)
            tagged.append([Draft(reading.turn, dict(reading.values)) for reading in readings])
            if readings and not readings[0].english:
                self._not_english.setdefault(dialogue.scheme, set()).add(dialogue.id)
            fitted = self.fitted_fields(dialogue.scheme, english=all(r.english for r in readings))
            without = self.left_out_for(dialogue)
            for reading, draft in zip(readings, tagged[-1], strict=True):
                for name in fitted & reading.evidence.keys():
                    batch = batches.setdefault((dialogue.scheme, name, without), [])
                    batch.append((reading, draft))
        self._resolve(zip(dialogues, tagged, strict=True))
        for (scheme, name, without), batch in batches.items():
            readings = [reading for reading, _ in batch]
            results = self.learner(scheme, name).draft(readings, without, confidence)
            for (_, draft), (value, chance) in zip(batch, results, strict=True):
                draft.values[name] = value
                if chance is not None:
                    draft.confidence[name] = chance
        return tagged

    def notes(self, scheme: Scheme) -> list[str]:
        """For the user: where each field's drafts come from, and which are weak or empty."""
        notes = [f"{field.name}: {self._note(scheme, field)}" for field in scheme.fields]
        unread = ruled_fields(scheme).keys() | self.fitted_fields(scheme.name)
        unread -= self.fitted_fields(scheme.name, english=False)
        if unread and (others := self._not_english.get(scheme.name)):
            taught = "The rules know" if ruled_fields(scheme) else "Its accepted labels teach"
            notes.append(
                f"{', '.join(sorted(unread))}: left empty in {counted(len(others), 'dialogue')} "
                f"not in English, such as {min(others)}. {taught} only English. Name a "
                "model with --model, or accept labels in that language first."
            )
        return notes

    def read(self, dialogue: Dialogue) -> list[Reading]:
        return list(read(self._scheme(dialogue.scheme), dialogue))

    def left_out_for(self, dialogue: Dialogue) -> "Folds":
        """The folds that must teach nothing to whatever drafts this dialogue."""
        return frozenset([fold_of(dialogue)] if dialogue.group in self._groups else [])

    def fitted_fields(self, scheme: str, *, english: bool = True) -> set[str]:
        """Those with enough accepted values, and not all alike. English teaches only English."""
        return {
            name
            for name, lessons in self._lessons_of(scheme).items()
            if name != resolution.FATE.name
            and (english or sum(not lesson.reading.english for lesson in lessons) >= LEAST_TURNS)
        }

    def learner(self, scheme: str, name: str) -> "Learner":
        """Of one of the `fitted_fields`."""
        # scikit-learn takes a second to import, which an empty workspace need not wait for.
        from annotate.pretag.builtin.learner import Learner

        if (scheme, name) not in self._learners:
            fields = (*self._scheme(scheme).fields, resolution.FATE)
            (field,) = (f for f in fields if f.name == name and isinstance(f, Fittable))
            self._learners[scheme, name] = Learner(field, self._lessons_of(scheme)[name])
        return self._learners[scheme, name]

    def _resolve(self, tagged: Iterable[tuple[Dialogue, list[Draft]]]) -> None:
        """Where ledgers were accepted, they decide when the rules' concerns are resolved."""
        batches: dict[tuple[str, Folds], list[tuple[Dialogue, list[Draft]]]] = {}
        for dialogue, drafts in tagged:
            if resolution.FATE.name in self._lessons_of(dialogue.scheme):
                key = dialogue.scheme, self.left_out_for(dialogue)
                batches.setdefault(key, []).append((dialogue, drafts))
        for (name, without), batch in batches.items():
            scheme, learner = self._scheme(name), self.learner(name, resolution.FATE.name)
            resolution.redraft(
                scheme, batch, partial(learner.draft, without=without, confidence=False)
            )

    def _scheme(self, name: str) -> Scheme:
        return self._schemes.get(name) or get_scheme(name)

    def _note(self, scheme: Scheme, field: Field) -> str:
        if turns := len(self._lessons_of(scheme.name).get(field.name, ())):
            few = " That is few, so it is still weak." if turns < _FEW_TURNS else ""
            return f"fitted on {turns:,} accepted turns.{few}"
        if scheme.rulebook and (source := ruled_fields(scheme).get(field.name)):
            note = (
                f"drafted by rules for English. {RULEBOOKS[scheme.rulebook].caveats[source.name]}"
            )
            if field is scheme.carried and resolution.FATE.name in self._lessons_of(scheme.name):
                note += " When they are resolved is fitted on the accepted ledgers."
            known = set(map(field.spell, source.names))
            if new := [str(name) for name in field.names if name not in known]:
                note += f" They know nothing of {', '.join(new)}."
            return note
        if isinstance(field, Fittable):
            return (
                f"left empty until {LEAST_TURNS} turns outside the test split have accepted "
                "values that are not all alike. A model (--model) can draft it now."
            )
        return "left empty, since only a model (--model) can write it."

    def _lessons_of(self, scheme: str) -> dict[str, list[Lesson]]:
        if scheme not in self._lessons:
            found: dict[str, list[Lesson]] = {}
            for example in (e for e in self._examples if e.dialogue.scheme == scheme):
                fold, declared = fold_of(example.dialogue), self._scheme(scheme)
                readings = self.read(example.dialogue)
                if declared.carried and any(r.values.get(declared.carried.name) for r in readings):
                    fates = resolution.lessons_in(declared, example)
                    found.setdefault(resolution.FATE.name, []).extend(fates)
                for reading in readings:
                    values = example.track.get(reading.turn, {})
                    for name in (name for name in reading.evidence if is_given(values.get(name))):
                        unknown = unknown_options(example, reading.turn, name)
                        lesson = Lesson(fold, reading, values[name], unknown)
                        found.setdefault(name, []).append(lesson)
            self._lessons[scheme] = {
                name: lessons
                for name, lessons in found.items()
                if len(lessons) >= LEAST_TURNS and any(x.value != lessons[0].value for x in lessons)
            }
        return self._lessons[scheme]


def is_given(value: Any) -> bool:
    """Whether a value says anything. A scale without a single score does not."""
    parts = value.values() if isinstance(value, Mapping) else [value]
    return any(part is not None for part in parts)
