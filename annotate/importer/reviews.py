"""Storing what a reviewer did in a review sheet: as their own labels, or as the lead's edits."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from annotate.corpora import review_sheet
from annotate.corpora.corpus import speaker_name
from annotate.corpora.dialogue_rows import DialogueRows, Row
from annotate.corpora.review_sheet import SheetRow, has_value, same_cell, shown_values
from annotate.corpora.row_comments import NO_LABEL
from annotate.importer.answer_notices import EARLIER_STAYS, warn_of_gaps, warn_of_replaced
from annotate.importer.authors import FileAuthor
from annotate.importer.labels import ImportedLabels
from annotate.importer.redacted_labels import label_masker
from annotate.workspace.database import Workspace
from annotate.workspace.decisions import add_edits
from annotate.workspace.label_history import accepted_before_format_3
from annotate.workspace.labels import LEAD, Author, add_label, authors, pretags_of, track_of
from annotate.workspace.outcomes import decide_and_store, discarded_dialogues, last_outcome
from annotate.workspace.runs import newest_run_for, run_track
from schemas.beliefs import BeliefChange
from schemas.consensus.edits import entered_parts
from schemas.consensus.outcome import SET
from schemas.dialogue import Dialogue, Values
from schemas.origins import Edited, Mode, Reviewed
from schemas.tracks import Place


class Review:
    """One dialogue's rows of a review sheet, to be stored as answers or as the lead's edits."""

    def __init__(
        self,
        workspace: Workspace,
        labelling: ImportedLabels,
        table: DialogueRows,
        record: str,
        dialogue: Dialogue,
        rows: Sequence[Row],
    ) -> None:
        self._workspace, self._labelling, self._dialogue = workspace, labelling, dialogue
        self._table, self._record, self._scheme = table, record, workspace.scheme(dialogue.scheme)
        self._accepted = last_outcome(workspace, dialogue.id).values()
        earlier = accepted_before_format_3(workspace, dialogue.id)
        drafts = [run_track(workspace, dialogue.id, run) for run in authors(workspace, "run")]
        self._rows = review_sheet.read_rows(
            table,
            record,
            self._scheme,
            dialogue,
            rows,
            accepted=self._accepted,
            earlier=[track_of(labels.values()) for labels in earlier],
            drafts=drafts,
            mask=label_masker(workspace, table.corpus, dialogue),
        )
        # A row that was deleted or could not be read may have shown a label too.
        self._showed_labels = any(row.showed_label for row in self._rows.values()) or any(
            has_value(values) and turn not in self._rows
            for track in (self._accepted, *drafts)
            for turn, values in track.items()
        )

    def store_answers(self, reviewer: str) -> None:
        """Store the rows that were edited or ticked as the reviewer's own labels."""
        labelling, dialogue, name = self._labelling, self._dialogue, speaker_name(reviewer)
        if labelling.erasures.refuses_annotator(name):
            reason = "this reviewer's work was removed for good"
            return self._table.corpus.skip(self._record, reason, "removed")
        author = labelling.author(
            FileAuthor(name, "annotator", "people", details={"imported": True})
        )
        reader, corpus = labelling.reader(dialogue.scheme), self._table.corpus
        own = [label for label in reader.read(dialogue).answers if label.author == author.id]
        earlier = {x.turn: x for x in own if isinstance(x.origin, Reviewed)}
        before = self._standing_values(author)
        run = newest_run_for(self._workspace, dialogue)
        drafts = pretags_of(self._workspace, dialogue.id, run.id) if run else {}
        said = {turn: row.comment for turn, row in self._rows.items() if row.comment}
        comments, unfilled = labelling.writer.comments(dialogue, said), Mode.UNFILLED
        if not self._showed_labels:
            unfilled = labelling.modes.blind_unless_seen(reader, corpus, dialogue, author)
        track: dict[int, Values] = {}
        replaced = []
        for turn, row in self._rows.items():
            # A row of the same sheet that they had edited is still theirs if they change it back.
            last, place = earlier.get(turn), f"{self._record}, turn {turn}"
            if last and not (
                isinstance(last.origin, Reviewed) and last.origin.sheet_row == row.mark
            ):
                last = None
            if not (row.edited or row.checked or last):
                if row.comment:
                    corpus.tally(f"{NO_LABEL}; edit or tick its row", "labels", place)
                continue
            track[turn] = values = dict(self._as_label(row))
            for name in {field.name for field in self._scheme.belief_fields} - row.edited:
                if self._passed_over_before(name, turn, track):
                    # The cell continues rows that they did not check, so it is no answer of theirs.
                    values.pop(name, None)
            mode = Mode.PREFILLED if row.showed_label else unfilled
            comment = comments.get(turn, last.answered.comment if last else "")
            # Earlier releases stored work in an empty sheet as pre-filled.
            misnamed = last and mode == Mode.BLIND and last.origin.mode != mode
            if last and (last.values, last.answered.comment) == (values, comment) and not misnamed:
                continue
            old = before.get(turn, {})
            if any(values[n] is None and old.get(n) is not None for n in values):
                corpus.tally(EARLIER_STAYS, place=place)
            if any(v is not None and old.get(n) not in (None, v) for n, v in row.values.items()):
                replaced.append(turn)
            label = add_label(
                self._workspace,
                dialogue.id,
                turn,
                author.id,
                values,
                round_name="review",
                saw=drafts[turn].id
                if row.is_draft and row.showed_label and turn in drafts
                else None,
                origin=Reviewed(
                    mode=mode, whole_dialogue=True, sheet_row=row.mark, comment=comment
                ),
            )
            labelling.make_undoable(corpus, [label])
        if track:
            warn_of_replaced(corpus, dialogue, author, replaced)
            standing = {(n, f) for n in before for f, v in before[n].items() if v is not None}
            labelling.count(dialogue, [track], standing)
            labelling.annotators[author.name] += len(track)
            labelling.blind += len(track) if unfilled == Mode.BLIND else 0
            answers = reader.tracks(dialogue)
            labelling.modes.check_partners(reader, corpus, answers, author)
            warn_of_gaps(corpus, answers.get(author.id), "edit or tick")
        return None

    def _standing_values(self, author: Author) -> dict[int, Values]:
        """Return a person's present answers, as a sheet would show them."""
        answer = self._labelling.reader(self._dialogue.scheme).tracks(self._dialogue).get(author.id)
        return shown_values(self._scheme, self._dialogue, answer.values if answer else {})

    def store_edits(self) -> None:
        """Store the edited cells and the ticked rows as the lead's, and decide the dialogue."""
        labelling, dialogue, corpus = self._labelling, self._dialogue, self._table.corpus
        why = f"edited in {Path(corpus.file).name}"
        edits = labelling.reader(dialogue.scheme).read(dialogue).edits
        from_here = {
            (x.turn, name) for x in edits if x.origin == Edited(why=why) for name in x.values
        }
        if from_here and labelling.was_read_before(corpus):
            return None
        confirmed, entered = set[Place](), dict[int, Values]()
        shown = shown_values(self._scheme, dialogue, self._accepted)
        for turn, row in self._rows.items():
            if row.comment:
                reason = "a comment was left out, since only a named --author's are stored"
                corpus.tally(reason, "labels", f"{self._record}, turn {turn}")
            # A draft has no accepted values around an edited cell, so its whole row is taken.
            whole = row.checked or (row.is_draft and bool(row.edited) and turn not in shown)
            for name, value in row.values.items():
                differs = not same_cell(value, shown.get(turn, {}).get(name))
                edited = name in row.edited or (bool(row.mark) and (turn, name) in from_here)
                if value is not None and (whole or (edited and differs)):
                    entered.setdefault(turn, {})[name] = value
                    if whole and ((turn, name) not in from_here or differs):
                        confirmed.add((turn, name))
        after = review_sheet.edited_track(
            self._table, self._record, self._scheme, dialogue, self._accepted, entered
        )
        if not (parts := entered_parts(self._scheme, dialogue, self._accepted, after, confirmed)):
            return None
        if dialogue.id in discarded_dialogues(self._workspace):
            return corpus.skip(self._record, "it has been discarded since the sheet was made")
        lead, decision = (
            labelling.author(FileAuthor(LEAD, "lead", "people")),
            labelling.decision(corpus, SET),
        )
        add_edits(self._workspace, decision, dialogue.id, lead.id, parts, Edited(why=why))
        accepted = decide_and_store(labelling.reader(dialogue.scheme), dialogue).values()
        labelling.turns += len(parts)
        labelling.accepted += len(parts.keys() & accepted.keys())
        labelling.unattributed += 0 if self._showed_labels else len(parts.keys() & accepted.keys())
        return None

    def _passed_over_before(self, name: str, turn: int, track: Mapping[int, Values]) -> bool:
        """Tell whether an earlier row holds beliefs of that field which `track` lacks."""
        return any(
            number < turn and row.values.get(name) and name not in track.get(number, {})
            for number, row in self._rows.items()
        )

    def _as_label(self, row: SheetRow) -> Values:
        """Return a row's values as a label, with its beliefs stored whole and not as changes."""
        return row.values | {
            field.name: BeliefChange(snapshot=tuple(stated)).value()
            for field in self._scheme.belief_fields
            if (stated := row.values.get(field.name)) is not None
        }
