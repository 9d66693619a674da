"""Merging the labels that several files give for one dialogue and author."""

from collections.abc import Iterable
from dataclasses import replace

from annotate.corpora.corpus import Corpus, ReadLabels
from annotate.importer.authors import Attribution, FileAuthor
from schemas.dialogue import Dialogue, Values


def filled_values(values: Values) -> Values:
    """Return a turn's values without the fields that have none."""
    return {name: value for name, value in values.items() if value is not None}


def merge_by_author(
    dialogue: Dialogue, attribution: Attribution, read: Iterable[tuple[Corpus, ReadLabels]]
) -> dict[tuple[FileAuthor, str | None], tuple[Corpus, ReadLabels]]:
    """Return one dialogue's labels by author and round, each with the file that they came from.

    A field for which two files give one author different values at a turn is left empty.
    """
    merged: dict[tuple[FileAuthor, str | None], tuple[Corpus, ReadLabels]] = {}
    doubtful: dict[tuple[FileAuthor, str | None, int], set[str]] = {}
    for corpus, work in read:
        maker = attribution.maker(corpus, work)
        if before := merged.get((maker, work.round)):
            first, earlier = before
            track = dict(earlier.track)
            for turn, values in work.track.items():
                given = filled_values(track.get(turn, {}))
                empty = doubtful.setdefault((maker, work.round, turn), set())
                if differing := {
                    n for n, v in filled_values(values).items() if given.get(n, v) != v
                }:
                    empty |= differing
                    reason = (
                        f"its labels differ in {corpus.file}, so {', '.join(sorted(differing))} is "
                        "left empty; import only the right file, or give each its own --author"
                    )
                    first.warn(f"{first.file}, {dialogue.id}, turn {turn}", reason, "labels")
                track[turn] = track.get(turn, {}) | values | given | dict.fromkeys(empty)
            work = replace(work, track=track, contexts=earlier.contexts | work.contexts)
        merged[maker, work.round] = corpus, work
    return merged
