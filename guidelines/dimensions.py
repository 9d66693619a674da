"""The dimensions on which people judge one system's response against another's."""

from pydantic import BaseModel, ConfigDict, Field

from guidelines.loader import Guidelines
from guidelines.toml_models import read_model
from schemas.errors import InputError
from schemas.scheme import Scheme


class Dimension(BaseModel):
    """One question on which judges compare two systems' responses, as comparison.toml
    declares it.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    key: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    title: str = Field(min_length=1)
    question: str = Field(min_length=1)
    guidance: str = ""
    """Help in Markdown, which a judge can open beside the question."""


class _File(BaseModel):
    dimension: list[Dimension] = Field(min_length=1)


def load_dimensions(guidelines: Guidelines, scheme: Scheme) -> list[Dimension]:
    """Return the questions for comparing responses that `SCHEME/comparison.toml` declares."""
    name = f"{scheme.name}/comparison.toml"
    path = guidelines.path(name)
    dimensions = read_model(guidelines, name, _File).dimension
    for part in ("key", "title"):
        names = [getattr(dimension, part) for dimension in dimensions]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise InputError(f"{path}: two dimensions have the {part} {twice}. Rename one.")
    return dimensions
