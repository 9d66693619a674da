"""The dimensions on which people judge one system's response against another's."""

import tomllib

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from guidelines.loader import Guidelines
from schemas.errors import InputError
from schemas.scheme import Scheme


class Dimension(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    key: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    title: str = Field(min_length=1)
    question: str = Field(min_length=1)
    guidance: str = ""
    """Markdown that a judge can open beside the question."""


class _File(BaseModel):
    dimension: list[Dimension] = Field(min_length=1)


def load_dimensions(guidelines: Guidelines, scheme: Scheme) -> list[Dimension]:
    """Those in `SCHEME/comparison.toml`."""
    name = f"{scheme.name}/comparison.toml"
    path = guidelines.path(name)
    try:
        dimensions = _File.model_validate(tomllib.loads(guidelines.text(name))).dimension
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}. Mend the file.") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        raise InputError(f"{path}: {where}: {first['msg']}. Mend the file.") from None
    for part in ("key", "title"):
        names = [getattr(dimension, part) for dimension in dimensions]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise InputError(f"{path}: two dimensions have the {part} {twice}. Rename one.")
    return dimensions
