"""Working out which stored dialogue a file means, where its id or its words may differ."""

from collections.abc import Iterable

from annotate.corpora.column_names import label_columns
from annotate.corpora.corpus import Corpus, UnusableError
from annotate.corpora.dialogue_rows import DialogueRows
from annotate.privacy.outgoing import Outgoing
from annotate.privacy.speakers import SPEAKER, with_numbered_speakers
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import (
    corpus_names,
    find_dialogue,
    get_dialogue,
    is_contested,
    stored_copy,
    stored_ids,
)
from annotate.workspace.erasures import Erasures
from schemas.dialogue import Dialogue
from schemas.errors import InputError
from schemas.identity import fingerprint

REMOVED = "it was removed for good, and does not come back"
"""The reason that an import gives for skipping a dialogue which `annotate remove` erased."""


class DialogueMatcher:
    """Finds the stored dialogue that a file's dialogue, or an id in a table of labels, stands for.

    `only` is the scheme that the import is limited to, or None.
    """

    def __init__(self, workspace: Workspace, erasures: Erasures, only: str | None) -> None:
        self.workspace, self.erasures, self._only = workspace, erasures, only
        self._outgoing = Outgoing(workspace)
        self._corpora = dict.fromkeys(corpus_names(workspace))

    def add_corpora(self, names: Iterable[str]) -> None:
        """Search these corpora too from now on, since the import has stored them."""
        self._corpora |= dict.fromkeys(names)

    def before_export(self, dialogue: Dialogue) -> Dialogue:
        """Return the stored original of a dialogue that was exported, or else the dialogue itself.

        An export may have changed its id and replaced its speakers' names.
        """
        stored = find_dialogue(self.workspace, self._outgoing.stored_id(dialogue.id))
        if stored is None:
            return dialogue
        forms = [with_numbered_speakers(stored)] if SPEAKER in stored.meta else []
        if stored.id != dialogue.id:
            forms.append(stored)
        words = fingerprint(dialogue).utterance_hashes
        if words and any(fingerprint(one).utterance_hashes.startswith(words) for one in forms):
            return stored.replace(split=dialogue.split)
        return dialogue

    def as_stored(self, corpus: Corpus, dialogue: Dialogue) -> Dialogue:
        """Return the dialogue under the id of its stored copy from another file, if there is one.

        Annotators each save a copy of one table under a name of their own, and their labels must
        meet on one dialogue.
        """
        if not corpus.keeps_ids or stored_ids(self.workspace, [dialogue.id]):
            return dialogue
        admitted = self.erasures.admit(dialogue)
        name = admitted and stored_copy(self.workspace, admitted, self._corpora)
        own_id = dialogue.id.partition("/")[2]
        if admitted and not name and stored_ids(self.workspace, [own_id]):
            # The file gives the stored dialogue's whole id.
            whole = admitted.replace(id=own_id)
            name = stored_copy(self.workspace, whole, [whole.corpus])
            if not name:
                raise UnusableError(
                    f"the workspace has {own_id} with other words; to label that, add a turn "
                    "column, and to keep both, add --corpus NAME",
                    "conflict",
                )
        if not name:
            return dialogue
        other = name.partition("/")[0]
        corpus.tally(f"a dialogue is already stored in the corpus {other}, so it gets these labels")
        return dialogue.replace(id=name)

    def named_in(self, table: DialogueRows, name: str) -> Dialogue:
        """Return the stored dialogue that a label table names, by its whole id or its file's id."""
        corpus, name = table.corpus, self._outgoing.stored_id(name)
        within = self._corpora if corpus.keeps_ids else [corpus.name]
        ids = [f"{other}/{name}" for other in within]
        found = stored_ids(self.workspace, [name]) or stored_ids(self.workspace, ids)
        if len(found) > 1:
            schemes = {one: get_dialogue(self.workspace, one).scheme for one in found}
            found = [
                one
                for one, scheme in schemes.items()
                if self._only in (None, scheme)
                and label_columns(self.workspace.scheme(scheme), table.titles)
            ] or found[:1]
            if len(found) > 1:
                alike = len({schemes[one] for one in found}) < len(found)
                option = "--corpus NAME" if alike else "--corpus NAME or --scheme NAME"
                raise UnusableError(f"it may be {' or '.join(found)}; say which with {option}")
        if not found and any(map(self.erasures.removed, [name, *ids])):
            raise UnusableError(REMOVED, "removed")
        if not found:
            raise UnusableError("the workspace has no such dialogue; import the dialogues first")
        if corpus.keeps_ids and found[0] != name and is_contested(self.workspace, found[0]):
            raise InputError(
                f"{corpus.file} labels the dialogue {name}, and two imported files had different "
                f"dialogues with that id. Add --corpus {found[0].partition('/')[0]} if it means "
                "the stored one. If not, import the other file with a --corpus NAME of its own."
            )
        return get_dialogue(self.workspace, found[0])
