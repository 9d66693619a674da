"""The layout of `--help`: flags under headings, the usual ones first, and no Python types."""

import re
from typing import Any, ClassVar

import typer
from typer.core import TyperCommand, TyperGroup

USUAL = "Usual options"
# These flags mean the same in every command that has them.
_SHARED = {
    "Requests to a model": (
        "--concurrency --max-tokens --timeout --extra-body --rpm --tpm --same-model --variant"
    ),
    "Prices": "--price-input --price-output --price-cached",
    "Very large runs": "--batch --ray --ray-workers",
    "Personal details": "--keep-details --country",
    "General": "--workspace --scheme --guidelines --run-dir --json --help",
}
# typer adds a number's bounds to its help, as in "[default: 5; x>=0]" or "[1<=x<=65535]".
_BOUNDS = re.compile(r"(; |  \[)(\d+<=)?x[<>]=\d+\]$")


class SectionedCommand(TyperCommand):
    """A command whose help lists its flags under headings.

    A subclass sets `sections`, which maps a heading to flags with spaces between them. A flag that
    no section names is a usual one, so a new flag is never missing from the help. A required flag
    always comes first.
    """

    sections: ClassVar[dict[str, str]] = {}

    def heading_of(self, flag: str) -> str:
        """Return the heading under which the help lists a flag."""
        for heading, flags in (*self.sections.items(), *_SHARED.items()):
            if flag in flags.split():
                return heading
        return USUAL

    # typer keeps the types of the context and the formatter in a private module.
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (one for one in self.params if one.param_type_name == "argument")
        return ["[OPTIONS]", *(str(one.metavar) for one in arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows: dict[str, list[tuple[str, str]]] = {
            heading: [] for heading in ("Arguments", USUAL, *self.sections, *_SHARED)
        }
        for parameter in sorted(self.get_params(ctx), key=lambda one: not one.required):
            if not (row := parameter.get_help_record(ctx)):
                continue
            name, text = row[0], _without_bounds(row[1])
            if parameter.param_type_name == "argument":
                rows["Arguments"].append((str(parameter.metavar), text))
            else:
                heading = USUAL if parameter.required else self.heading_of(parameter.opts[0])
                rows[heading].append((name, text))
        for heading, listed in rows.items():
            if listed:
                with formatter.section(heading):
                    formatter.write_dl(listed)


def _without_bounds(text: str) -> str:
    return _BOUNDS.sub(lambda found: "]" if found[1] == "; " else "", text)


class SummarisedGroup(TyperGroup):
    """A group whose help gives each command's whole summary, where typer would cut it short."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = [
            (name, (one.help or "").partition("\n\n")[0]) for name, one in self.commands.items()
        ]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


class App(typer.Typer):
    """A typer app whose commands are all `SectionedCommand`s."""

    def command(self, name: str | None = None, **settings: Any) -> Any:
        return super().command(name, **{"cls": SectionedCommand, **settings})


def with_sections(own_sections: dict[str, str]) -> type[SectionedCommand]:
    """Return a command class with these sections, to give to `app.command(cls=...)`."""

    class Command(SectionedCommand):
        sections = own_sections

    return Command
