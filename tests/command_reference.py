"""Writes docs/commands.md from the commands' own help: python -m tests.command_reference"""

from collections import defaultdict
from importlib import import_module
from pathlib import Path

import typer

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
PACKAGES = ("annotate", "qc", "exports", "infer")
HEAD = """# Commands

Generated from the help texts by `make reference`. An option is explained where it first
stands. `--help` gives the defaults.

Every command takes `--json`, and then prints one JSON object, with progress and warnings on
stderr. All but `infer` and `exports diff` take `-w DIR`, by default `./workspace`. A command
whose work can be narrowed to one scheme takes `--scheme NAME`.

| Exit code | Meaning |
|---|---|
| 0 | Done, perhaps with warnings, skipped records or findings |
| 1 | Finished with failures, stopped at a cap or a question, or a gate was not met |
| 2 | Bad input or usage, or a disk or server that refuses. `--json` gives `{"error": ...}` |
"""
EVERYWHERE = ("--json", "--workspace", "--scheme")
LEAST_GROUP = 4


def commands(name, command):
    if not getattr(command, "commands", None) or getattr(command, "invoke_without_command", False):
        yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", inner)


def options(command):
    shown = (p for p in command.params if p.opts[0][0] == "-" and not p.hidden)
    return [
        (p.opts[0], " ".join((p.help or "").partition("[default")[0].split()))
        for p in shown
        if p.opts[0] not in EVERYWHERE
    ]


def reference():
    apps = {name: typer.main.get_command(import_module(f"{name}.cli").app) for name in PACKAGES}
    found = dict(pair for name, app in apps.items() for pair in commands(name, app))
    takers = defaultdict(list)
    for name, command in found.items():
        for option in options(command):
            takers[option].append(name)
    alike = defaultdict(list)
    for option, names in takers.items():
        alike[tuple(names)].append(option)
    groups = [group for names, group in alike.items() if names[1:] and len(group) >= LEAST_GROUP]
    lines, explained = [HEAD], set()
    for name, command in found.items():
        arguments = [p.metavar or p.name.upper() for p in command.params if p.opts[0][0] != "-"]
        summary = " ".join(command.help.split("\n\n")[0].split())
        lines += [f"### `{' '.join([name, *arguments])}`", "", summary, ""]
        own = options(command)
        new, again = [one for one in own if one not in explained], []
        lines += [f"- `{flag}`: {text}" for flag, text in new]
        for option in (one for one in own if one in explained):
            group = next((group for group in groups if option in group), [option])
            span = f"`{group[0][0]}`" + f" to `{group[-1][0]}`" * (len(group) > 1)
            again += [span] * (span not in again)
        lines += [f"- As above: {', '.join(again)}"] * bool(again) + [""] * bool(own)
        explained.update(new)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
