"""The criteria by which people rate a turn's labels."""

from pydantic import BaseModel, ConfigDict, Field

from guidelines.loader import Guidelines
from guidelines.toml_models import read_model
from schemas.errors import InputError
from schemas.scheme import Scheme


class Criterion(BaseModel):
    """One question by which people rate a field's label, as rubric.toml declares it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    key: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    field: str
    title: str
    question: str
    levels: tuple[str, ...] = Field(min_length=2)
    """The description of each rating, starting with that of the rating 1."""


class _Rubric(BaseModel):
    criterion: list[Criterion] = Field(min_length=1)


def load_rubric(guidelines: Guidelines, scheme: Scheme) -> list[Criterion]:
    """Return the rating criteria in `SCHEME/rubric.toml`, or an empty list if there is no such
    file.
    """
    name = f"{scheme.name}/rubric.toml"
    try:
        path = guidelines.path(name)
    except KeyError:
        return []
    criteria = read_model(guidelines, name, _Rubric).criterion
    fields = [field.name for field in scheme.fields]
    keys = [criterion.key for criterion in criteria]
    for criterion in criteria:
        if criterion.field not in fields:
            raise InputError(
                f"{path}: {criterion.key} is about {criterion.field!r}. "
                f"Choose from {', '.join(fields)}."
            )
        if keys.count(criterion.key) > 1:
            raise InputError(f"{path}: two criteria have the key {criterion.key}. Rename one.")
    return criteria
