"""Writes docs/commands.md from the commands' own help: python -m tests.command_reference"""

import re
from importlib import import_module
from pathlib import Path

import typer

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
PACKAGES = ("annotate", "qc", "exports", "infer")
HEAD = """# Commands

Generated from the help texts by `make reference`. An option that several commands share
is explained once, and the later commands link to that place. `--help` gives the defaults.

Every command takes `--json`, and then prints one JSON object, with progress and warnings on
stderr. Every command except `infer` and `exports diff` takes `-w DIR`, which names the
workspace and is `./workspace` by default. Where a command can be limited to one scheme, it takes
`--scheme NAME`.

| Exit code | Meaning |
|---|---|
| 0 | Done, perhaps with warnings, skipped records or findings |
| 1 | Finished with failures, stopped at a cap or a question, or a gate was not met |
| 2 | Bad input or usage, or a disk or server that refuses. `--json` gives `{"error": ...}` |
"""
EVERYWHERE = ("--json", "--workspace", "--scheme")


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


def anchor(title):
    """Return the name by which a link reaches the heading with this title."""
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def reference():
    apps = {name: typer.main.get_command(import_module(f"{name}.cli").app) for name in PACKAGES}
    found = dict(pair for name, app in apps.items() for pair in commands(name, app))
    lines, explained_under = [HEAD], {}
    for name, command in found.items():
        arguments = [p.metavar or p.name.upper() for p in command.params if p.opts[0][0] != "-"]
        title = " ".join([name, *arguments])
        summary = " ".join(command.help.split("\n\n")[0].split())
        lines += [f"### `{title}`", "", summary, ""]
        shared = {}
        for flag, text in options(command):
            if (flag, text) in explained_under:
                shared.setdefault(explained_under[flag, text], []).append(f"`{flag}`")
            else:
                explained_under[flag, text] = f"[`{name}`](#{anchor(title)})"
                lines.append(f"- `{flag}`: {text}")
        lines += [f"- As for {link}: {', '.join(flags)}" for link, flags in shared.items()]
        if options(command):
            lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
