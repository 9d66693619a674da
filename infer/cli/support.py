"""The commands of the support scheme: `infer predict support`, `respond` and `chat support`."""

import shlex
import signal
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotate.cli.console import (
    GuidelinesOption,
    JsonOption,
    counted,
    emit,
    err,
    option,
    out,
    print_notices,
    say,
)
from annotate.cli.model_options import with_options
from annotate.cli.model_output import print_spending
from infer.cli import options, output
from infer.cli.access import asks_models
from infer.cli.help_sections import InferCommand, TrainCommand
from infer.cli.support_adapter import train
from infer.cli.support_scores import evaluate, judge, score

if TYPE_CHECKING:
    from infer.access import ModelAccess
    from infer.support.inference import Generated

_ROWS_SHOWN = 3
GeneratorOption = Annotated[
    str,
    option(
        "NAME",
        "The model that writes the replies: its name on a server, or hf:ID for a "
        "Hugging Face model on this machine.",
    ),
]
ReasonerOption = Annotated[
    str | None,
    option(
        "NAME",
        "A model that infers the supporter's Belief, Emotion and Intent before each "
        "reply is written.",
    ),
]


def register(app: typer.Typer, groups: dict[str, typer.Typer]) -> None:
    """Add the support commands to the `infer` command and its groups."""
    groups["train"].command("support", cls=TrainCommand)(train)
    groups["predict"].command("support", cls=InferCommand)(predict)
    groups["eval"].command("support", cls=InferCommand)(evaluate)
    groups["chat"].command("support", cls=InferCommand)(chat)
    for command in (respond, score, judge):
        app.command(cls=InferCommand)(command)


@asks_models
@with_options("given", options.dialogues, options.support_turns, options.prompts)
def predict(
    dialogues: options.DialoguesArgument,
    model: Annotated[
        str,
        option(
            "NAME",
            "The model that infers the states: its name on a server, hf:ID for a Hugging "
            "Face model, or hf:FOLDER for an adapter from `infer train support`.",
        ),
    ],
    access: "ModelAccess",
    given: options.Given,
    out: options.OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Infer the supporter's Belief, Emotion and Intent before each reply."""
    from infer.support.inference import predict_states

    with output.stages() as progress:
        result = predict_states(
            dialogues, model, out=out, **given, access=access, progress=progress
        )
    emit(result, as_json, _print_generated)
    output.exit_if(result.failed)


@asks_models
@with_options("given", options.dialogues, options.support_turns, options.prompts)
def respond(
    dialogues: options.DialoguesArgument,
    model: GeneratorOption,
    access: "ModelAccess",
    given: options.Given,
    reasoner: ReasonerOption = None,
    knowledge: Annotated[
        str | None,
        option(
            "SOURCE",
            "The source of the notes on each turn that the model reads before it replies. "
            f"{options.KNOWLEDGE_HELP}",
        ),
    ] = None,
    name: Annotated[
        str | None,
        option(
            "TEXT", "The name under which these replies appear in scores and comparisons.", "--name"
        ),
    ] = None,
    keep_long: options.KeepLongOption = False,
    out: options.OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have a model write the supporter's reply to each turn of support dialogues."""
    from infer.support import inference

    def render(result: "Generated") -> None:
        _print_generated(result)
        say(f"Next: infer score {shlex.quote(str(result.file))}", "bold")

    with output.stages() as progress:
        result = inference.respond(
            dialogues,
            model,
            knowledge=inference.one_source(reasoner, knowledge),
            name=name,
            keep_long=keep_long,
            out=out,
            **given,
            access=access,
            progress=progress,
        )
    emit(result, as_json, render)
    output.exit_if(result.failed)


@asks_models
def chat(
    model: GeneratorOption,
    access: "ModelAccess",
    reasoner: ReasonerOption = None,
    history: options.HistoryOption = None,
    transcript: options.OutOption = None,
    guidelines: GuidelinesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Chat with a model that plays the supporter, for research and not for people in distress."""
    from infer.support.chat import WARNING, Chat, chat_support

    screen = err if as_json else out

    def typed() -> Iterator[str]:
        while True:
            screen.print("You: ", style="bold", end="")
            if not (line := _read_line()).strip():
                screen.print()
                return
            if not sys.stdin.isatty():
                say(line.strip(), console=screen)
            yield line

    def show(row: dict[str, Any]) -> None:
        for sentence in row["knowledge"]:
            say(f"  {sentence}", "dim", screen)
        if row["error"]:
            say(f"No reply ({row['error']}). Say it again to retry.", "red", err)
        else:
            say(f"Model: {row['response']}", console=screen)

    def render(result: Chat) -> None:
        output.print_notes(result.notes)
        if result.file:
            say(f"The transcript is in {result.file}")

    say(WARNING, "bold yellow", screen)
    say("An empty line ends the chat.", console=screen)
    result = chat_support(
        typed(),
        model,
        reasoner=reasoner,
        history=history,
        out=transcript,
        access=access,
        guidelines=guidelines,
        show=show,
    )
    emit(result, as_json, render)
    output.exit_if(result.failed)


def _read_line() -> str:
    """Read a line from the user, and return an empty string if they press Ctrl-C.

    The event loop's own handler for Ctrl-C would wait for the line first.
    """
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return sys.stdin.readline()
    except KeyboardInterrupt:
        return ""
    finally:
        signal.signal(signal.SIGINT, before)


def _print_generated(result: "Generated") -> None:
    """Print the first few generated rows, the failures, the cost and where the rows were saved."""
    print_notices("Skipped", result.skipped)
    output.print_notes(result.notes)
    for row in [row for row in result.rows if not row["error"]][:_ROWS_SHOWN]:
        say(f"{row['dialogue_id']}, turn {row['turn']}", "bold")
        say(f"Seeker: {row['history'][-1]['text']}")
        for sentence in row["knowledge"]:
            say(f"  {sentence}", "dim" if "response" in row else "")
        say(f"Reply: {row['response']}\n" if "response" in row else "")
    if errors := [row["error"] for row in result.rows if row["error"]]:
        say(f"{counted(len(errors), 'turn')} failed (first: {errors[0]}).", "red", err)
        say("Run the command again to retry those.", "red", err)
    print_spending(result.spending)
    say(
        f"Wrote {counted(result.turns, 'turn')} of {counted(result.dialogues, 'dialogue')} to "
        f"{result.file} ({counted(result.requests, 'request')}, {result.cached:,} from the cache)."
    )
