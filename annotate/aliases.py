"""The public function whose name differs in its own module, which `__init__.pyi` cannot express."""

from annotate.pretag.command import pretag as pretag_dialogues

__all__ = ["pretag_dialogues"]
