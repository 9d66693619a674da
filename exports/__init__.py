"""Publishing: Hugging Face datasets, the experience base and the layouts of the papers.

The public names are listed in `__init__.pyi`, and load on first use so that commands start quickly.
"""

import lazy_loader

import annotate  # noqa: F401  It refuses a user's module that hides one of tomkit's packages.

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
