"""Reading dialogues, drafting their labels and collecting corrections.

The public names are listed in `__init__.pyi`, and load on first use so that commands start quickly.
"""

from importlib.util import find_spec
from pathlib import Path

import lazy_loader


def _refuse_hidden_packages(*packages: str) -> None:
    """Raise ImportError if a user's own module, such as schemas.py, hides a package of tomkit."""
    for name in packages:
        spec, ours = find_spec(name), Path(__file__).parent.parent / name
        if spec and spec.origin and Path(spec.origin).parent.resolve() != ours.resolve():
            raise ImportError(
                f"{spec.origin} hides tomkit's own package {name}, in {ours}. "
                "Rename your file or folder, or run Python from another folder.",
                name=name,
            )


_refuse_hidden_packages("schemas", "guidelines")
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
