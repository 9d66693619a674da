"""What the author of imported labels had in view, which decides whom the report compares them with.

The report never pools blind work, pre-filled work and work of which neither is known.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

from annotate.corpora.corpus import Corpus
from annotate.corpora.review_sheet import marks_a_label
from annotate.output.phrases import listed
from annotate.workspace.dialogues import group_of
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import Author
from annotate.workspace.tasks import exposure_of
from schemas.dialogue import Dialogue
from schemas.labels import Label
from schemas.origins import Mode, Reviewed
from schemas.tracks import Track


class WorkModes:
    """Tells whether an import's labels are blind, and finds who would not be compared."""

    def __init__(self) -> None:
        self._revealed: dict[int, Collection[str]] = {}
        self._apart: dict[str, tuple[Corpus, set[str], set[bool]]] = {}
        """By the name of someone whose work is of unknown mode: the file, and who else labelled
        their turns, and whether blind."""

    def blind_unless_seen(
        self, reader: EvidenceReader, corpus: Corpus, dialogue: Dialogue, author: Author
    ) -> Mode:
        """Return the mode of work in an empty sheet.

        It is blind, unless its author has had the dialogue's labels in a task or in a review sheet,
        or has judged it.
        """
        if author.id not in self._revealed:
            self._revealed[author.id] = exposure_of(reader.workspace, author.name).revealed
        evidence = reader.read(dialogue)
        seen = (
            group_of(reader.workspace, dialogue.id) in self._revealed[author.id]
            or any(verdict.judge == author.id for verdict in evidence.verdicts)
            or any(x.author == author.id and _saw_labels(x) for x in evidence.answers)
        )
        if seen:
            reason = f"{author.name} has seen a dialogue's labels, so new answers are not blind"
            corpus.tally(reason, "credit", f"{corpus.file}, {dialogue.id}")
        return Mode.UNFILLED if seen else Mode.BLIND

    def check_partners(
        self, reader: EvidenceReader, corpus: Corpus, answers: Mapping[int, Track], author: Author
    ) -> None:
        """Note the turns that `author` shares with others where only one side's mode is known."""
        by_turn: dict[int, dict[int, Mode | None]] = defaultdict(dict)
        for person, track in answers.items():
            for turn in track.values:
                if label := track.newest_at(turn):
                    by_turn[turn][person] = label.origin.mode
        for modes in (modes for modes in by_turn.values() if author.id in modes):
            known = {person: mode for person, mode in modes.items() if mode}
            if author.id in known:
                known = {author.id: known[author.id]}
            unknown = (
                [p for p, mode in modes.items() if not mode] if modes[author.id] else [author.id]
            )
            for person in unknown if known else ():
                name = reader.authors[person].name
                _, others, blind = self._apart.setdefault(name, (corpus, set(), set()))
                others.update(reader.authors[other].name for other in known)
                blind.update(mode == Mode.BLIND for mode in known.values())

    def warn_of_people_apart(self) -> None:
        """Warn of each person whom `check_partners` found to be left out of the agreement."""
        for name, (corpus, others, blind) in self._apart.items():
            work = "blind" if blind == {True} else "pre-filled" if blind == {False} else "other"
            reason = (
                f"{name}'s table does not say what {name} saw, so `qc report` will not compare it "
                f"with the {work} work of {listed(sorted(others), 5)}; import {name}'s table again "
                "with --saw nothing if it went out empty, or --saw drafts if it showed labels"
            )
            corpus.warn(corpus.file, reason, "credit")


def _saw_labels(label: Label) -> bool:
    """Tell whether a label is from a row of a review sheet that showed labels."""
    origin = label.origin
    if not isinstance(origin, Reviewed) or origin.mode != Mode.PREFILLED:
        return False
    # Earlier releases called every review sheet pre-filled, even an empty one.
    return not origin.sheet_row or marks_a_label(origin.sheet_row)
