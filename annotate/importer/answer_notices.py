"""The warnings about what a file does to a person's answers, in a plain table or in a sheet."""

from collections.abc import Sequence

from annotate.corpora.corpus import Corpus
from annotate.output.phrases import listed
from annotate.workspace.labels import Author
from schemas.consensus.one_ledger import up_to_first_gap
from schemas.dialogue import Dialogue
from schemas.tracks import Track

EARLIER_STAYS = "a cell has no answer, so that person's earlier one stays"


def warn_of_replaced(corpus: Corpus, dialogue: Dialogue, author: Author, turns: list[int]) -> None:
    """Say at which turns, if any, a file changes what a person had answered before."""
    if turns:
        reason = f"it replaces {author.name}'s earlier answers at {turns_in_words(turns)}"
        corpus.warn(dialogue.id, reason, "labels")


def turns_in_words(turns: Sequence[int]) -> str:
    """Return turn numbers for a message, as in "turn 3" or "turns 3 and 5"."""
    return f"turn{'s' if len(turns) > 1 else ''} {listed(map(str, turns))}"


def warn_of_gaps(corpus: Corpus, answer: Track | None, remedy: str) -> None:
    """Say which of a person's beliefs do not count, because they passed over an earlier row.

    `remedy` is what to do with such a row, such as "fill in".
    """
    if answer is None:
        return
    scheme, dialogue = answer.versions.newest, answer.dialogue
    lost = answer.sources.keys() - up_to_first_gap(answer).sources.keys()
    for name in sorted({name for _, name in lost}):
        turns = sorted(turn for turn, own in lost if own == name)
        asked = (
            t.number for t in scheme.turns(dialogue) if scheme.field(name) in scheme.fields_at(t)
        )
        gaps = [turn for turn in asked if turn < turns[-1] and not answer.answers(turn, name)]
        reason = (
            f"{name} will not count at {turns_in_words(turns)}, since beliefs build on every "
            f"earlier row; {remedy} {turns_in_words(gaps)} too"
        )
        corpus.warn(f"{corpus.file}, {dialogue.id}", reason, "labels")
