"""Headings for the flags of long commands, so that `--help` shows the usual flags first."""

from typing import Any, ClassVar

from typer.core import TyperCommand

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


class SectionedCommand(TyperCommand):
    """A command whose help lists its flags under headings.

    A subclass sets `sections`, which maps a heading to flags with spaces between them. A flag that
    no section names is a usual one, so a new flag is never missing from the help.
    """

    sections: ClassVar[dict[str, str]] = {}

    def heading_of(self, flag: str) -> str:
        """Return the heading under which the help lists a flag."""
        for heading, flags in (*self.sections.items(), *_SHARED.items()):
            if flag in flags.split():
                return heading
        return USUAL

    # typer keeps the types of the context and the formatter in a private module.
    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows: dict[str, list[tuple[str, str]]] = {
            heading: [] for heading in ("Arguments", USUAL, *self.sections, *_SHARED)
        }
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                is_argument = parameter.param_type_name == "argument"
                rows["Arguments" if is_argument else self.heading_of(parameter.opts[0])].append(row)
        for heading, listed in rows.items():
            if listed:
                with formatter.section(heading):
                    formatter.write_dl(listed)


def with_sections(own_sections: dict[str, str]) -> type[SectionedCommand]:
    """Return a command class with these sections, to give to `app.command(cls=...)`."""

    class Command(SectionedCommand):
        sections = own_sections

    return Command
