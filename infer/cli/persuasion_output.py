"""What the persuasion commands print."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from annotate.cli.console import counted, err, out, print_notices, say
from infer.cli.output import print_tables, print_usage

if TYPE_CHECKING:
    from annotate.output.tables import Table
    from infer.persuasion.chat import Transcript
    from infer.persuasion.evaluation import Evaluation
    from infer.persuasion.inference import Predictions
    from infer.persuasion.sweeps import Sweeps
    from infer.session import Usage


def print_result(result: "Evaluation | Sweeps", tables: Sequence["Table"]) -> None:
    print_notices("Skipped", result.skipped)
    print_tables(tables)
    out.print()
    _print_usage_and_failures(result.usage, result.failures)
    say(f"Saved in {result.folder}.")


def print_predictions(result: "Predictions") -> None:
    from guidelines.builtin import DESIRE

    print_notices("Skipped", result.skipped)
    for row in result.rows:
        say(f"{row['dialogue_id']}, after turn {row['turn']}", "bold")
        if summary := row["evidence"].get("summary", {}).get("text"):
            say(f"  summary: {summary}")
        for step, value in row["predicted"].items():
            evidence = row["evidence"].get(step, {})
            share = evidence.get("probabilities", {}).get(str(value))
            said = DESIRE.titles.get(value) if step == "desire" else value
            title = "next strategy" if step == "strategy" else step
            say(f"  {title}: {said or 'none'}" + (f" ({share:.0%})" if share else ""))
            for found in evidence.get("experiences", ()):
                label = {
                    "desire": DESIRE.titles.get(found["desire"]),
                    "belief": found["belief"],
                    "strategy": ", ".join(found["next_strategy"]),
                }[step]
                say(f"    {found['similarity']:.2f} {found['id']}: {label}", "dim")
    say(f"By {result.method}, with {result.model or 'no model'}.")
    _print_usage_and_failures(
        result.usage, [row | row["failure"] for row in result.rows if row["failure"]]
    )


def print_transcript(result: "Transcript") -> None:
    print_notices("Skipped", result.skipped)
    _print_usage_and_failures(result.usage, result.failures)
    if result.turns:
        say(f"Saved {counted(result.turns, 'turn')} of {result.system} in {result.path}.")


def ask_persuadee(row: Mapping[str, Any], as_json: bool) -> str | None:
    """Print the agent's message and return the user's typed reply, or None to end the chat.

    What the agent has inferred about the user is not shown.
    """
    console = err if as_json else out
    if row["turn"] == 1:
        say("A model will try to persuade you. An empty line ends the dialogue.", "dim", console)
    say(f"persuader: {row['response']}", console=console)
    console.print("you: ", end="", style="bold")
    try:
        reply = sys.stdin.readline().strip()
    except KeyboardInterrupt:
        reply = ""
    if not (reply and sys.stdin.isatty()):
        say(reply, console=console)
    return reply or None


def _print_usage_and_failures(usage: "Usage", failures: Sequence[Mapping[str, Any]]) -> None:
    """Print the requests and their cost, then the failures by cause, with an example of each."""
    print_usage(usage)
    if failures:
        say(f"{counted(len(failures), 'turn')} failed. Running again retries those.", "red", err)
    first = {failure["cause"]: failure for failure in reversed(failures)}
    for cause, number in Counter(failure["cause"] for failure in failures).most_common():
        case = first[cause]
        where = f"{case['dialogue_id']}, turn {case['turn']}, " if "turn" in case else ""
        say(f"  {cause}: {number:,}, such as {where}{case['step']}: {case['detail']}", "red", err)
