"""The exports' warning about personal details."""

from collections import Counter
from collections.abc import Iterable

from annotate.phrases import counted
from annotate.privacy.detect import details_in, texts_of
from schemas.dialogue import Dialogue


class PersonalDetails:
    """Counts what `annotate redact` would find in the dialogues and texts that pass by."""

    def __init__(self, dialogues: Iterable[Dialogue] = ()) -> None:
        self._found: set[tuple[str, str]] = set()
        self._places: dict[str, None] = {}
        for dialogue in dialogues:
            self.add(dialogue)

    def add(self, dialogue: Dialogue, more: Iterable[str] = ()) -> None:
        """`more` are other texts that go out with it, such as its labels' sentences."""
        for text in (*texts_of(dialogue), *more):
            for detail in details_in(text):
                self._found.add((detail.kind, detail.same))
                self._places[dialogue.id] = None

    def warning(self) -> str | None:
        """It quotes no detail, so it is safe in a log."""
        if not self._found:
            return None
        kinds = Counter(kind for kind, _ in self._found)
        listed = ", ".join(f"{kind} ({count:,})" for kind, count in sorted(kinds.items()))
        return (
            f"Personal details may stand in {counted(len(self._places), 'dialogue')}, such as "
            f"{next(iter(self._places))}: {listed}. `annotate redact` shows and replaces them."
        )
