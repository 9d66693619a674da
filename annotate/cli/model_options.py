"""The options of every command that can ask a model."""

import json
from typing import Annotated, Any

import typer

from schemas.errors import InputError

ModelOption = Annotated[
    str,
    typer.Option(
        "--model", metavar="NAME", help="builtin, or a model on an OpenAI-compatible server."
    ),
]
BaseUrlOption = Annotated[
    str | None,
    typer.Option("--base-url", metavar="URL", help="The server. [default: OPENAI_BASE_URL]"),
]
ConcurrencyOption = Annotated[
    int, typer.Option("--concurrency", metavar="N", help="Requests in flight.")
]
MaxTokensOption = Annotated[
    int,
    typer.Option("--max-tokens", metavar="N", help="The limit for a reply, reasoning included."),
]
TimeoutOption = Annotated[
    float, typer.Option("--timeout", metavar="SECONDS", help="How long to wait for a reply.")
]
ExtraBodyOption = Annotated[
    str, typer.Option("--extra-body", metavar="JSON", help="More parameters for each request.")
]
LimitOption = Annotated[
    int | None, typer.Option("--limit", metavar="DIALOGUES", help="Only the first so many.")
]


def parse_extra_body(text: str) -> dict[str, Any]:
    try:
        body = json.loads(text)
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise InputError("""--extra-body takes a JSON object, such as '{"seed": 1}'.""")
    return body
