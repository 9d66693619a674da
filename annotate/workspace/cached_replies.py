"""Erasing and redacting the model requests and replies that a workspace keeps beside its labels."""

from collections.abc import Callable, Collection
from contextlib import closing

from annotate.llm.cache import ReplyCache
from annotate.workspace.database import BATCHES, REPLY_CACHE, Workspace


def erase_replies(workspace: Workspace, dialogues: Collection[str]) -> int:
    """Erase the cached model requests and replies about these dialogues, and count the replies.

    Replies from before dialogues were recorded with them go too. No label is lost by that.
    """
    return _edit_cache(workspace, lambda cache: cache.erase(dialogues)) if dialogues else 0


def redact_replies(workspace: Workspace, change: Callable[[str], str]) -> int:
    """Rewrite every cached model reply with `change`, and return how many were changed."""
    return _edit_cache(workspace, lambda cache: cache.rewrite(change))


def batches_out(workspace: Workspace) -> list[str]:
    """Return the ids of the batch files that a model provider still holds, uncollected."""
    from annotate.llm.batch_files import BatchFile  # It loads openai, which is slow to import.

    files = BatchFile.waiting_in(workspace.folder / BATCHES, "*/")
    return [file.file_id for file in files if file.file_id]


def _edit_cache(workspace: Workspace, edit: Callable[[ReplyCache], int]) -> int:
    """Erase the saved batch requests, apply `edit` to the reply cache and return its count."""
    from annotate.llm.batch_files import erase_requests  # It loads openai, as above.

    erase_requests(workspace.folder / BATCHES)
    if not (workspace.folder / REPLY_CACHE).exists():
        return 0
    with closing(ReplyCache(workspace.folder / REPLY_CACHE)) as cache:
        return edit(cache)
