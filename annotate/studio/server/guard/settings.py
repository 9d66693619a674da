"""Label Studio's own settings, and the few that tomkit changes."""

import logging
import os
import re
from importlib import import_module
from importlib.metadata import version

from .names import TESTED_VERSION

if (_found := version("label-studio")) != TESTED_VERSION:
    raise SystemExit(
        f"tomkit can confine annotators only on Label Studio {TESTED_VERSION}, and this is "
        f"{_found}. Unset TOMKIT_STUDIO_ENV, or install {TESTED_VERSION} there."
    )

# Label Studio's settings read themselves back through Django while they load.
os.environ["DJANGO_SETTINGS_MODULE"] = _DEFAULTS = "label_studio.core.settings.label_studio"
_defaults = import_module(_DEFAULTS)
os.environ["DJANGO_SETTINGS_MODULE"] = __name__
globals().update({name: value for name, value in vars(_defaults).items() if name.isupper()})


class _WithoutLinks(logging.Formatter):
    """A log formatter that blanks the secrets of personal links, which Django logs in paths."""

    def format(self, record: logging.LogRecord) -> str:
        if record.exc_info and type(record.exc_info[1]).__name__ == "NotFound":
            record.exc_info = None  # "No task left" is no fault, and would bury those that are.
        return re.sub(r"[0-9a-fA-F]{32,}", "...", super().format(record))


# Without these, a submit that meets a push or a pull fails with "database is locked".
_defaults.DATABASES["default"]["OPTIONS"] = {
    "timeout": 120,
    "transaction_mode": "IMMEDIATE",
    "init_command": "PRAGMA journal_mode=WAL",
}
_defaults.LOGGING["loggers"]["waitress"] = {"level": "ERROR"}
_defaults.LOGGING["loggers"]["django.request"] = {"level": "ERROR"}  # Refusals could fill a disk.
_defaults.LOGGING["formatters"]["standard"]["()"] = _WithoutLinks
_defaults.LOGGING["handlers"]["console"]["formatter"] = "standard"
_sessions = _defaults.MIDDLEWARE.index("django.contrib.sessions.middleware.SessionMiddleware")
_defaults.MIDDLEWARE.insert(_sessions, f"{__package__}.static_files.StaticFiles")
# Last, so that they see who has signed in, and nothing comes between them and the views.
_defaults.MIDDLEWARE.extend([f"{__package__}.middleware.Guard", f"{__package__}.study.Study"])
SESSION_COOKIE_NAME = os.environ.get("LABEL_STUDIO_SESSION_COOKIE_NAME", "sessionid")
SESSION_COOKIE_SECURE = _defaults.SESSION_COOKIE_SECURE or _defaults.HOSTNAME.startswith("https://")
