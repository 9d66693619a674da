"""Reading a TOML file of the guidelines into a pydantic model."""

import tomllib
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from guidelines.loader import Guidelines
from schemas.errors import InputError

_Model = TypeVar("_Model", bound=BaseModel)


def read_model(guidelines: Guidelines, name: str, model: type[_Model]) -> _Model:
    """Parse the TOML file `name` into a pydantic `model`, or raise InputError naming the fault."""
    try:
        return model.model_validate(tomllib.loads(guidelines.text(name)))
    except tomllib.TOMLDecodeError as error:
        fault = str(error)
    except ValidationError as error:
        first = error.errors()[0]
        where = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        fault = f"{where}: {first['msg']}"
    raise InputError(f"{guidelines.path(name)}: {fault}. Correct the file.")
