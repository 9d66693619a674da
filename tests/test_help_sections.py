"""The long commands list their flags under headings, with the usual ones first."""

import re
from collections import defaultdict
from importlib import import_module

import typer
from typer.testing import CliRunner

from annotate.cli.help_sections import SectionedCommand
from tests.command_reference import PACKAGES, commands

APPS = {name: import_module(f"{name}.cli").app for name in PACKAGES}
COMMANDS = {
    name: command
    for package, app in APPS.items()
    for name, command in commands(package, typer.main.get_command(app))
}
SECTIONED = {name: one for name, one in COMMANDS.items() if isinstance(one, SectionedCommand)}


def flags_of(command):
    return [one.opts[0] for one in command.params if one.param_type_name == "option"]


def listed_in_help(name):
    """Return the flags that a command's help prints, by heading."""
    package, *words = name.split()
    printed = CliRunner().invoke(APPS[package], [*words, "--help"]).output
    sections = re.findall(r"^(\S.*):\n((?:  .*\n)+)", printed, re.MULTILINE)
    return {title: re.findall(r"^  (?:-\w, )?(--[\w-]+)", rows, re.M) for title, rows in sections}


def test_the_usual_flags_come_first():
    listed = listed_in_help("annotate push")
    assert list(listed)[:2] == ["Arguments", "Usual options"]
    assert listed["Usual options"] == ["--annotators", "--round", "--limit"]
    assert "--batch" in listed_in_help("infer train support")["Training"]


def test_help_lists_every_flag_once():
    for name, command in SECTIONED.items():
        listed = [flag for flags in listed_in_help(name).values() for flag in flags]
        assert sorted(listed) == sorted([*flags_of(command), "--help"]), name


def test_every_long_command_has_sections():
    long = {name for name, command in COMMANDS.items() if len(flags_of(command)) > 12}
    assert long - SECTIONED.keys() == set()


def test_no_section_names_a_flag_that_is_gone():
    taken = defaultdict(set)
    for command in SECTIONED.values():
        taken[type(command)].update(flags_of(command))
    for kind, flags in taken.items():
        assert set(" ".join(kind.sections.values()).split()) - flags == set()
