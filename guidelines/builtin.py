"""The built-in schemes by name, for the code that implements their papers and file layouts.

Code that works on a workspace asks it for its schemes, since users change these too.
"""

from typing import cast

from guidelines.folder import default_folders
from schemas.errors import InputError
from schemas.fields import BeliefList, Choice, Choices, Scale, Sentence
from schemas.scheme import Scheme

SCHEMES = {name: folder.scheme for name, folder in default_folders().items()}

PERSUASION = SCHEMES["persuasion"]
STRATEGY = cast(Choices, PERSUASION.field("strategy"))
BELIEFS = cast(BeliefList, PERSUASION.field("beliefs"))
DESIRE = cast(Choice, PERSUASION.field("desire"))

SUPPORT = SCHEMES["support"]
BELIEF = cast(Sentence, SUPPORT.field("belief"))
EMOTION = cast(Scale, SUPPORT.field("emotion"))
INTENT = cast(Sentence, SUPPORT.field("intent"))


def get_scheme(name: str) -> Scheme:
    """Return the built-in scheme called `name`, or raise InputError."""
    if name not in SCHEMES:
        raise InputError(f"There is no scheme {name!r}. Choose {' or '.join(SCHEMES)}.")
    return SCHEMES[name]
