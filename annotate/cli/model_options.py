"""The options of every command that can ask a model."""

import functools
import inspect
import json
from collections.abc import Callable
from typing import Annotated, Any

import typer

from schemas.errors import InputError

Command = Callable[..., None]


def _option(flag: str, metavar: str, help_text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_text, show_default=False)


ModelOption = Annotated[
    str, _option("--model", "NAME", "builtin (the default), a model on a server, or hf:ID.")
]
LimitOption = Annotated[int | None, _option("--limit", "DIALOGUES", "Only the first so many.")]
BaseUrlOption = Annotated[
    str | None, _option("--base-url", "URL", "The server. [default: OPENAI_BASE_URL]")
]
TimeoutOption = Annotated[
    float, _option("--timeout", "SECONDS", "How long to wait for a reply. [default: 600]")
]
ExtraBodyOption = Annotated[
    str, _option("--extra-body", "JSON", "More parameters for each request.")
]


def asking(
    base_url: BaseUrlOption = None,
    concurrency: Annotated[
        int | None, _option("--concurrency", "N", "Requests in flight. [default: 8; hf:ID: 256]")
    ] = None,
    max_tokens: Annotated[
        int | None, _option("--max-tokens", "N", "The limit for a reply, reasoning included.")
    ] = None,
    timeout: TimeoutOption = 600.0,
    extra_body: ExtraBodyOption = "{}",
    rpm: Annotated[float | None, _option("--rpm", "N", "At most N requests a minute.")] = None,
    tpm: Annotated[float | None, _option("--tpm", "N", "At most N tokens a minute.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate the cost and time, and send nothing.")
    ] = False,
    max_cost: Annotated[
        float | None, _option("--max-cost", "USD", "Stop before this command can spend more.")
    ] = None,
    price_input: Annotated[
        float | None, _option("--price-input", "USD", "The price of a million input tokens.")
    ] = None,
    price_output: Annotated[
        float | None, _option("--price-output", "USD", "The price of a million output tokens.")
    ] = None,
    price_cached: Annotated[
        float | None, _option("--price-cached", "USD", "That of a million cached input tokens.")
    ] = None,
) -> dict[str, Any]:
    """The options that were given, by name."""
    given = locals() | {"extra_body": parse_extra_body(extra_body)}
    return {name: value for name, value in given.items() if value is not None}


def at_scale(
    batch: Annotated[
        bool, typer.Option("--batch", help="Use OpenAI's Batch API: half the price, but slow.")
    ] = False,
    ray: Annotated[
        str | None, _option("--ray", "ADDRESS", "Spread the work over a Ray cluster, or `local`.")
    ] = None,
    ray_workers: Annotated[
        int | None, _option("--ray-workers", "N", "[default: one for each GPU, or 2]")
    ] = None,
) -> dict[str, Any]:
    return {"batch": batch, "ray": ray, "ray_workers": ray_workers}


def with_options(name: str, *groups: Callable[..., dict[str, Any]]) -> Callable[[Command], Command]:
    """Add each group's parameters to a command, which gets their values as the dict `name`."""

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
