"""Reading dialogues, drafting their labels and collecting corrections.

Each name is imported when it is first used, so that the command starts quickly.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from annotate.fetching import fetch_corpus
    from annotate.importing import import_files
    from annotate.pretagging import pretag as pretag_dialogues
    from annotate.showing import show_dialogue
    from annotate.status import workspace_status
    from annotate.studio.pulling.pull import pull
    from annotate.studio.pushing import push
    from annotate.studio.rounds import close_round, list_rounds, reassign
    from annotate.studio.server.process import start_studio, stop_studio
    from annotate.summarizing import summarize
    from annotate.workspace.backup import backup
    from schemas.errors import InputError, StoppedError

__all__ = [
    "InputError",
    "StoppedError",
    "backup",
    "close_round",
    "fetch_corpus",
    "import_files",
    "list_rounds",
    "pretag_dialogues",
    "pull",
    "push",
    "reassign",
    "show_dialogue",
    "start_studio",
    "stop_studio",
    "summarize",
    "workspace_status",
]

_HOMES = {
    "InputError": "schemas.errors:InputError",
    "StoppedError": "schemas.errors:StoppedError",
    "backup": "annotate.workspace.backup:backup",
    "close_round": "annotate.studio.rounds:close_round",
    "fetch_corpus": "annotate.fetching:fetch_corpus",
    "import_files": "annotate.importing:import_files",
    "list_rounds": "annotate.studio.rounds:list_rounds",
    "pretag_dialogues": "annotate.pretagging:pretag",
    "pull": "annotate.studio.pulling.pull:pull",
    "push": "annotate.studio.pushing:push",
    "reassign": "annotate.studio.rounds:reassign",
    "show_dialogue": "annotate.showing:show_dialogue",
    "start_studio": "annotate.studio.server.process:start_studio",
    "stop_studio": "annotate.studio.server.process:stop_studio",
    "summarize": "annotate.summarizing:summarize",
    "workspace_status": "annotate.status:workspace_status",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(_HOMES[name])
