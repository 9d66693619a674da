"""Reading dialogues, drafting their labels and collecting corrections."""

from typing import TYPE_CHECKING

from annotate.lazy import check_names, importer

if TYPE_CHECKING:
    from annotate.backups.commands import backup, restore
    from annotate.importer.command import import_files
    from annotate.importer.downloads import fetch_corpus
    from annotate.pretag.calibrate_command import calibrate
    from annotate.pretag.command import pretag as pretag_dialogues
    from annotate.pretag.model_jobs import check_model
    from annotate.pretag.summarize_command import summarize
    from annotate.privacy.redact_command import redact
    from annotate.privacy.remove_command import remove
    from annotate.studio.pull import pull
    from annotate.studio.push import push
    from annotate.studio.round_commands import close_round, list_rounds, reassign
    from annotate.studio.server.people import ask_consent, list_people, renew_link, revoke_link
    from annotate.studio.server.process import start_studio, stop_studio
    from annotate.study.labels_frame import labels_frame
    from annotate.study.schemes import add_scheme, list_schemes, new_scheme
    from annotate.study.set_label import set_label
    from annotate.study.show_dialogue import show_dialogue
    from annotate.study.status import workspace_status
    from schemas.errors import InputError, StoppedError

__all__ = [
    "InputError",
    "StoppedError",
    "add_scheme",
    "ask_consent",
    "backup",
    "calibrate",
    "check_model",
    "close_round",
    "fetch_corpus",
    "import_files",
    "labels_frame",
    "list_people",
    "list_rounds",
    "list_schemes",
    "new_scheme",
    "pretag_dialogues",
    "pull",
    "push",
    "reassign",
    "redact",
    "remove",
    "renew_link",
    "restore",
    "revoke_link",
    "set_label",
    "show_dialogue",
    "start_studio",
    "stop_studio",
    "summarize",
    "workspace_status",
]

_HOMES = {
    "InputError": "schemas.errors",
    "StoppedError": "schemas.errors",
    "add_scheme": "annotate.study.schemes",
    "ask_consent": "annotate.studio.server.people",
    "backup": "annotate.backups.commands",
    "calibrate": "annotate.pretag.calibrate_command",
    "check_model": "annotate.pretag.model_jobs",
    "close_round": "annotate.studio.round_commands",
    "fetch_corpus": "annotate.importer.downloads",
    "import_files": "annotate.importer.command",
    "labels_frame": "annotate.study.labels_frame",
    "list_people": "annotate.studio.server.people",
    "list_rounds": "annotate.studio.round_commands",
    "list_schemes": "annotate.study.schemes",
    "new_scheme": "annotate.study.schemes",
    "pretag_dialogues": "annotate.pretag.command:pretag",
    "pull": "annotate.studio.pull",
    "push": "annotate.studio.push",
    "reassign": "annotate.studio.round_commands",
    "redact": "annotate.privacy.redact_command",
    "remove": "annotate.privacy.remove_command",
    "renew_link": "annotate.studio.server.people",
    "restore": "annotate.backups.commands",
    "revoke_link": "annotate.studio.server.people",
    "set_label": "annotate.study.set_label",
    "show_dialogue": "annotate.study.show_dialogue",
    "start_studio": "annotate.studio.server.process",
    "stop_studio": "annotate.studio.server.process",
    "summarize": "annotate.pretag.summarize_command",
    "workspace_status": "annotate.study.status",
}
check_names("schemas", "guidelines")
__getattr__ = importer(__name__, _HOMES)
