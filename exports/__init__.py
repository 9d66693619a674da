"""Publishing: Hugging Face datasets, the experience base and the layouts of the papers.

Each name is imported when it is first used, so that the command starts quickly.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exports.chat import export_chat
    from exports.dataset import export_dataset
    from exports.experience import export_experience
    from exports.native import export_native
    from exports.review import export_review

__all__ = [
    "export_chat",
    "export_dataset",
    "export_experience",
    "export_native",
    "export_review",
]

_HOMES = {
    "export_chat": "exports.chat:export_chat",
    "export_dataset": "exports.dataset:export_dataset",
    "export_experience": "exports.experience:export_experience",
    "export_native": "exports.native:export_native",
    "export_review": "exports.review:export_review",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(_HOMES[name])
