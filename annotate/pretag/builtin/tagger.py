"""The built-in tagger."""

from collections.abc import Iterable, Sequence

from annotate.pretag.builtin import persuasion, support
from annotate.pretag.drafts import Draft
from schemas.dialogue import Dialogue, Example
from schemas.scheme import Scheme

VERSION = 1
"""Part of a run's identity. Raise it with any change that alters a draft."""

_RULEBOOKS = {"persuasion": persuasion.RULEBOOK, "support": support.RULEBOOK}


class BuiltinTagger:
    """Drafts every field of every scheme, with no key and no download."""

    def __init__(self, examples: Iterable[Example] = ()) -> None:
        self._examples = [e for e in examples if e.dialogue.split != "test"]

    def tag(self, dialogues: Sequence[Dialogue]) -> list[list[Draft]]:
        """For each dialogue, a draft of each turn to label."""
        return [[Draft(r.turn, r.values) for r in _RULEBOOKS[d.scheme].read(d)] for d in dialogues]

    def notes(self, scheme: Scheme) -> list[str]:
        """For the user: where each field's drafts come from, and which are weak."""
        caveats = _RULEBOOKS[scheme.name].caveats
        return [f"{f.name} comes from rules. {caveats[f.name]}" for f in scheme.fields]
