"""Storing the dialogues that came in files, and correcting stored ones for `--replace`."""

from annotate.corpora.corpus import Corpus, UnusableError
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import (
    ConflictError,
    clear_contested,
    find_dialogue,
    get_dialogue,
    mark_contested,
    store_dialogue,
)
from annotate.workspace.replacement import replace_dialogue
from schemas.dialogue import Dialogue
from schemas.errors import InputError
from schemas.near_copies import are_near_copies


class DialogueWriter:
    """Stores the dialogues of one import. With `replace`, it corrects those with the same ids."""

    def __init__(self, workspace: Workspace, *, replace: bool) -> None:
        self.workspace, self._replace = workspace, replace
        self._files: dict[str, str] = {}
        """The file that first gave each dialogue in this import."""

    def store(self, corpus: Corpus, dialogue: Dialogue) -> str:
        """Store a dialogue, and return "new", "extended", "replaced" or "known"."""
        first_file = self._files.setdefault(dialogue.id, corpus.file)
        if self._replace and first_file == corpus.file and self._correct(corpus, dialogue):
            return "replaced"
        try:
            return store_dialogue(self.workspace, dialogue)
        except ConflictError as conflict:
            if corpus.keeps_ids and not are_near_copies(
                get_dialogue(self.workspace, dialogue.id), dialogue
            ):
                if first_file != corpus.file:
                    raise InputError(
                        f"{first_file} and {corpus.file} give the id {dialogue.id} to different "
                        "dialogues. Import each on its own, with a --corpus NAME of its own."
                    ) from None
                mark_contested(self.workspace, dialogue.id)
            raise UnusableError(
                f"the workspace has this id with {conflict}; to keep both, add --corpus NAME, and "
                "to correct the stored one, add --replace",
                "conflict",
            ) from None

    def _correct(self, corpus: Corpus, dialogue: Dialogue) -> bool:
        """Replace a stored dialogue's words by those of `dialogue`, and tell if they differed."""
        old = find_dialogue(self.workspace, dialogue.id)
        if old is None or old.scheme != dialogue.scheme:
            return False
        new = old.replace(
            utterances=dialogue.utterances,
            background=dialogue.background or old.background,
            meta=old.meta | dialogue.meta,
        )
        if (new.utterances, new.background) == (old.utterances, old.background):
            return False
        try:
            changed = replace_dialogue(self.workspace, old, new)
        except ConflictError as conflict:
            reason = f"it was not replaced, since {conflict}; to keep both, add --corpus NAME"
            raise UnusableError(reason, "conflict") from None
        clear_contested(self.workspace, dialogue.id)
        if lost := changed.lost:
            reason = f"the labels of its earlier turns {lost} no longer fit, and were not kept"
            corpus.warn(dialogue.id, reason, "accepted")
        if changed.reworded:
            reason = (
                f"the words of its turns {changed.reworded} changed slightly, and their labels "
                "were kept; check that they still fit"
            )
            corpus.warn(dialogue.id, reason, "accepted")
        return True
