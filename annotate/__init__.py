"""Reading dialogues, drafting their labels and collecting corrections."""

from typing import TYPE_CHECKING

from annotate.lazy import importer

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
    "InputError": "schemas.errors",
    "StoppedError": "schemas.errors",
    "backup": "annotate.workspace.backup",
    "close_round": "annotate.studio.rounds",
    "fetch_corpus": "annotate.fetching",
    "import_files": "annotate.importing",
    "list_rounds": "annotate.studio.rounds",
    "pretag_dialogues": "annotate.pretagging:pretag",
    "pull": "annotate.studio.pulling.pull",
    "push": "annotate.studio.pushing",
    "reassign": "annotate.studio.rounds",
    "show_dialogue": "annotate.showing",
    "start_studio": "annotate.studio.server.process",
    "stop_studio": "annotate.studio.server.process",
    "summarize": "annotate.summarizing",
    "workspace_status": "annotate.status",
}
__getattr__ = importer(__name__, _HOMES)
