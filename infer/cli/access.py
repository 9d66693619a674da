"""The options that every `infer` command shares if it can ask a model."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from annotate.cli import model_options as options
from infer.access import DEFAULT_RUN_DIR, ModelAccess

RunDirOption = Annotated[
    Path, typer.Option("--run-dir", metavar="DIR", help="Where the cache and the results are kept.")
]


def _access(
    base_url: options.BaseUrlOption = None,
    concurrency: Annotated[
        int | None,
        typer.Option(metavar="N", help="Requests in flight. [default: 8, or 256 for hf:ID]"),
    ] = None,
    max_tokens: Annotated[
        int | None,
        typer.Option(metavar="N", help="The limit for a reply, reasoning included."),
    ] = None,
    timeout: options.TimeoutOption = 600.0,
    extra_body: options.ExtraBodyOption = "{}",
    run_dir: RunDirOption = DEFAULT_RUN_DIR,
) -> ModelAccess:
    body = options.parse_extra_body(extra_body)
    return ModelAccess(run_dir, base_url, concurrency, max_tokens, timeout, body)


def asks_models(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options, which it receives as its parameter `access`."""
    shared = inspect.signature(_access).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "access"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]

    @functools.wraps(command)
    def with_access(**given: Any) -> None:
        access = _access(**{name: given.pop(name) for name in shared})
        command(access=access, **given)

    with_access.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_access.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_access
