"""`BuiltinTagger`, which drafts each field by rules or by a model fitted on accepted labels."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from annotate.output.phrases import counted
from annotate.pretag.builtin import resolution
from annotate.pretag.builtin.links import LinkLearner
from annotate.pretag.builtin.readings import RULEBOOKS, drafted_beliefs, read, ruled_fields
from annotate.pretag.builtin.rulebook import LEAST_TURNS, Fittable, Lesson, Reading
from annotate.pretag.taggers.drafts import Draft, unknown_options
from guidelines.builtin import get_scheme
from schemas.dialogue import Dialogue, Example
from schemas.fields import BeliefList, Field, Link
from schemas.identity import fold_of
from schemas.rankings import ranked_items, without_clashes
from schemas.scheme import Scheme

if TYPE_CHECKING:
    from annotate.pretag.builtin.learner import Folds, Learner

VERSION = 2
"""The version of the built-in tagger. Raise it with any change that alters a draft.

It is hashed into a run's name, so a new version starts a new run.
"""

_FEW_TURNS = 400
"""Below this many accepted turns, the user is told that a fitted field is still weak."""


class BuiltinTagger:
    """Drafts the fields of any scheme by rules and small fitted models, with no key or download.

    Args:
        examples: Dialogues with accepted labels to learn from, of any scheme. Those in the test
            split are ignored. A dialogue that is among them, or duplicates one, is drafted by
            models that were fitted without its fold.
        schemes: The schemes that are not built in, or that differ from the built-in ones.
    """

    def __init__(self, examples: Iterable[Example] = (), schemes: Iterable[Scheme] = ()) -> None:
        usable = (example for example in examples if example.dialogue.split != "test")
        self._examples = sorted(usable, key=lambda example: example.dialogue.id)
        self._groups = {example.dialogue.group for example in self._examples}
        self._schemes = {scheme.name: scheme for scheme in schemes}
        self._lessons: dict[str, dict[str, list[Lesson]]] = {}
        self._learners: dict[tuple[str, str], Learner] = {}
        self._link_learners: dict[tuple[str, str], LinkLearner] = {}
        self._not_english: dict[str, set[str]] = {}
        self._asked: Counter[tuple[str, str]] = Counter()
        """By scheme and field, the number of turns that a fitted model should have drafted."""
        self._unfitted: Counter[tuple[str, str]] = Counter()
        """How many of them had too few accepted labels outside their own fold."""

    def tag(self, dialogues: Sequence[Dialogue], *, confidence: bool = True) -> list[list[Draft]]:
        """Return for each dialogue a draft of each turn to label.

        A field is None where neither a rule nor enough accepted labels can draft it. A dialogue's
        drafts do not depend on which others are tagged with it.

        Args:
            dialogues: The dialogues to draft.
            confidence: Whether to estimate how likely each fitted value is to be right. Without
                that, a third as many models are fitted.
        """
        tagged: list[list[Draft]] = []
        batches: dict[tuple[str, str, Folds], list[tuple[Reading, Draft]]] = {}
        for dialogue in dialogues:
            readings = self.read(dialogue)
            tagged.append([Draft(reading.turn, dict(reading.values)) for reading in readings])
            if readings and not readings[0].english:
                self._not_english.setdefault(dialogue.scheme, set()).add(dialogue.id)
            fitted = self.fitted_fields(dialogue.scheme, english=all(r.english for r in readings))
            left_out = self.left_out_for(dialogue)
            for reading, draft in zip(readings, tagged[-1], strict=True):
                for name in fitted & reading.evidence.keys():
                    batch = batches.setdefault((dialogue.scheme, name, left_out), [])
                    batch.append((reading, draft))
        self._resolve(zip(dialogues, tagged, strict=True))
        for (scheme, name, left_out), batch in batches.items():
            readings = [reading for reading, _ in batch]
            learner = self.learner(scheme, name)
            results = learner.draft(readings, left_out, confidence)
            self._asked[scheme, name] += len(batch)
            self._unfitted[scheme, name] += 0 if learner.can_fit(left_out) else len(batch)
            for (_, draft), (value, chance) in zip(batch, results, strict=True):
                draft.values[name] = value
                if chance is not None:
                    draft.confidence[name] = chance
        for dialogue, drafts in zip(dialogues, tagged, strict=True):
            self._draft_links(dialogue, drafts)
            self._mend_rankings(dialogue, drafts)
        return tagged

    def notes(self, scheme: Scheme) -> list[str]:
        """Return notes for the user on how each field is drafted, and which are weak or left
        empty.
        """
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
        """Return the rules' values, and the features for fitted models, at each turn to label."""
        return list(read(self._scheme(dialogue.scheme), dialogue))

    def left_out_for(self, dialogue: Dialogue) -> "Folds":
        """Return the folds to leave out of training when drafting this dialogue.

        That is its own fold if it or a duplicate is among the examples, and otherwise none.
        """
        return frozenset([fold_of(dialogue)] if dialogue.group in self._groups else [])

    def fitted_fields(self, scheme: str, *, english: bool = True) -> set[str]:
        """Return the names of the fields that have enough varied accepted values to fit a model.

        With `english` false, a field also needs enough values from dialogues in other languages.
        """
        return {
            name
            for name, lessons in self._lessons_of(scheme).items()
            if name != resolution.FATE.name
            and (english or sum(not lesson.reading.english for lesson in lessons) >= LEAST_TURNS)
        }

    def learner(self, scheme: str, name: str) -> "Learner":
        """Return the learner that fits and predicts the field `name`, one of `fitted_fields`."""
        # scikit-learn takes a second to import, which an empty workspace need not wait for.
        from annotate.pretag.builtin.learner import Learner

        if (scheme, name) not in self._learners:
            fields = (*self._scheme(scheme).fields, resolution.FATE)
            (field,) = (f for f in fields if f.name == name and isinstance(f, Fittable))
            self._learners[scheme, name] = Learner(field, self._lessons_of(scheme)[name])
        return self._learners[scheme, name]

    def _resolve(self, tagged: Iterable[tuple[Dialogue, list[Draft]]]) -> None:
        """Redraft when each concern is resolved, in schemes with enough accepted belief lists to
        learn it.
        """
        batches: dict[tuple[str, Folds], list[tuple[Dialogue, list[Draft]]]] = {}
        for dialogue, drafts in tagged:
            if resolution.FATE.name in self._lessons_of(dialogue.scheme):
                key = dialogue.scheme, self.left_out_for(dialogue)
                batches.setdefault(key, []).append((dialogue, drafts))
        for (name, left_out), batch in batches.items():
            scheme, learner = self._scheme(name), self.learner(name, resolution.FATE.name)
            decide = partial(learner.draft, left_out=left_out, confidence=False)
            if beliefs := drafted_beliefs(scheme):
                resolution.redraft(scheme, beliefs, batch, decide)

    def _draft_links(self, dialogue: Dialogue, drafts: Sequence[Draft]) -> None:
        for field in (f for f in self._scheme(dialogue.scheme).fields if isinstance(f, Link)):
            own = [draft for draft in drafts if field.name in draft.values]
            learner, turns = self._link_learner(dialogue.scheme, field), [d.turn for d in own]
            drafted = learner.draft(dialogue, turns, self.left_out_for(dialogue))
            for draft, links in zip(own, drafted, strict=True):
                draft.values[field.name] = links
            self._asked[dialogue.scheme, field.name] += len(own)
            self._unfitted[dialogue.scheme, field.name] += drafted.count(None)

    def _link_learner(self, scheme: str, field: Link) -> LinkLearner:
        if (scheme, field.name) not in self._link_learners:
            examples = [one for one in self._examples if one.dialogue.scheme == scheme]
            self._link_learners[scheme, field.name] = LinkLearner(field, examples)
        return self._link_learners[scheme, field.name]

    def _mend_rankings(self, dialogue: Dialogue, drafts: Sequence[Draft]) -> None:
        """Replace the options that clash in a ranking, whose items were each fitted alone."""
        fields = self._scheme(dialogue.scheme).fields
        for draft in drafts if ranked_items(fields) else ():
            for name, value in without_clashes(fields, draft.values, draft.confidence).items():
                if value != draft.values[name]:
                    draft.values[name] = value
                    draft.confidence.pop(name, None)

    def _scheme(self, name: str) -> Scheme:
        return self._schemes.get(name) or get_scheme(name)

    def _note(self, scheme: Scheme, field: Field) -> str:
        if isinstance(field, Link):
            if (linked := self._link_learner(scheme.name, field).turns) < LEAST_TURNS:
                return f"left empty. The tagger first needs accepted links at {LEAST_TURNS} turns."
            return self._fitted_note(scheme, field, linked, " It drafts one link, and no quote.")
        if turns := len(self._lessons_of(scheme.name).get(field.name, ())):
            few = " That is few, so it is still weak." if turns < _FEW_TURNS else ""
            return self._fitted_note(scheme, field, turns, few)
        if scheme.rulebook and (source := ruled_fields(scheme).get(field.name)):
            note = (
                f"drafted by rules for English. {RULEBOOKS[scheme.rulebook].caveats[source.name]}"
            )
            if isinstance(field, BeliefList) and resolution.FATE.name in self._lessons_of(
                scheme.name
            ):
                note += " The turn that resolves a concern is learned from the accepted labels."
            known = set(map(field.spell, source.names))
            if new := [str(name) for name in field.names if name not in known]:
                note += f" The rules know nothing of {', '.join(new)}."
            return note
        if isinstance(field, Fittable):
            return (
                f"left empty. The tagger first needs accepted labels at {LEAST_TURNS} turns "
                "outside the test split, with at least two different values. A model (--model) "
                "can draft it now."
            )
        return "left empty, since only a model (--model) can write it."

    def _fitted_note(self, scheme: Scheme, field: Field, turns: int, caveat: str) -> str:
        """Say on how many turns a field was fitted, and where that was too few to draft it."""
        fitted = f"fitted on {turns:,} accepted turns.{caveat}"
        if not (unfitted := self._unfitted[scheme.name, field.name]):
            return fitted
        instead = "drafted by rules alone" if field.name in ruled_fields(scheme) else "left empty"
        note = (
            f"{instead} at {counted(unfitted, 'turn')}. The tagger drafts an accepted dialogue "
            f"without its own part of the {turns:,} accepted turns, and the rest were too few or "
            "all alike."
        )
        is_all = unfitted == self._asked[scheme.name, field.name]
        return note if is_all else f"{note} Elsewhere it is {fitted}"

    def _lessons_of(self, scheme: str) -> dict[str, list[Lesson]]:
        """Return the training turns of each field of a scheme that has enough varied ones."""
        if scheme not in self._lessons:
            found: dict[str, list[Lesson]] = {}
            beliefs = drafted_beliefs(self._scheme(scheme))
            for example in (e for e in self._examples if e.dialogue.scheme == scheme):
                fold, readings = fold_of(example.dialogue), self.read(example.dialogue)
                if beliefs and any(reading.values.get(beliefs.name) for reading in readings):
                    fates = resolution.lessons_in(beliefs, example)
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
    """Return whether a field has a value: it is not None, nor a scale without any score."""
    parts = value.values() if isinstance(value, Mapping) else [value]
    return any(part is not None for part in parts)
