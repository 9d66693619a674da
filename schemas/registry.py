"""The schemes, by name."""

from schemas.errors import InputError
from schemas.persuasion import PERSUASION
from schemas.scheme import Scheme
from schemas.support import SUPPORT

SCHEMES = {scheme.name: scheme for scheme in (PERSUASION, SUPPORT)}


def get_scheme(name: str) -> Scheme:
    if name not in SCHEMES:
        raise InputError(f"There is no scheme {name!r}. Choose {' or '.join(SCHEMES)}.")
    return SCHEMES[name]
