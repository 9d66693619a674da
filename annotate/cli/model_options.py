"""The options of every command that can ask a model."""

import functools
import inspect
import json
from collections.abc import Callable, Iterable
from dataclasses import Field, fields
from typing import Annotated, Any

import typer

from annotate.llm.settings import Asking, ModelOptions
from schemas.errors import InputError

Command = Callable[..., None]


def _option(flag: str, metavar: str, help_text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_text, show_default=False)


ModelOption = Annotated[
    str,
    _option(
        "--model",
        "NAME",
        "A model's name on a server, hf:ID for a Hugging Face model on this machine, or "
        "builtin, which needs no language model. [default: builtin]",
    ),
]
LimitOption = Annotated[
    int | None,
    _option("--limit", "DIALOGUES", "Take only this many dialogues, starting from the first."),
]
CheckOption = Annotated[
    bool,
    typer.Option(
        "--check", help="Test the model's server with one small request, and label nothing."
    ),
]
# `max_tokens` is taken from Asking, where it has no default: `infer` has one for each prompt.
_DECLARED = {option.name: option for option in (*fields(ModelOptions), *fields(Asking))}


def _annotation(option: Field[Any]) -> Any:
    flag = f"--{option.name.replace('_', '-')}"
    kind = str if option.name == "extra_body" else option.type
    return Annotated[kind, _option(flag, option.metadata["metavar"], option.metadata["help"])]


def _group(names: Iterable[str]) -> Callable[..., dict[str, Any]]:
    """Return a function whose parameters are these model options, for use in `with_options`.

    Calling it returns a dict of the options that are not None.
    """

    def given(**values: Any) -> dict[str, Any]:
        if "extra_body" in values:
            values["extra_body"] = parse_extra_body(values["extra_body"])
        return {name: value for name, value in values.items() if value is not None}

    given.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default="{}" if name == "extra_body" else _DECLARED[name].default,
                annotation=_annotation(_DECLARED[name]),
            )
            for name in names
        ]
    )
    return given


asking = _group([*(option.name for option in fields(Asking)), "dry_run"])
at_scale = _group(["batch", "ray", "ray_workers"])


def with_options(name: str, *groups: Callable[..., dict[str, Any]]) -> Callable[[Command], Command]:
    """Return a decorator that adds groups of shared options to a command.

    The command receives their values as one dict, in its parameter `name`.
    """

    def decorate(command: Command) -> Command:
        shared = {group: inspect.signature(group).parameters for group in groups}
        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        added = [parameter for group in shared.values() for parameter in group.values()]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *added)]

        @functools.wraps(command)
        def with_them(**given: Any) -> None:
            values: dict[str, Any] = {}
            for group, names in shared.items():
                values |= group(**{key: given.pop(key) for key in names})
            command(**given, **{name: values})

        with_them.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_them.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_them

    return decorate


def parse_extra_body(text: str) -> dict[str, Any]:
    try:
        body = json.loads(text)
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise InputError("""--extra-body takes a JSON object, such as '{"seed": 1}'.""")
    return body
