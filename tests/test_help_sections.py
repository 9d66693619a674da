"""`--help` explains every flag in words, and lists the usual ones first."""

import re
from collections import defaultdict
from importlib import import_module

import pytest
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


def printed_help(name):
    package, *words = name.split()
    done = CliRunner().invoke(APPS[package], [*words, "--help"])
    assert done.exit_code == 0, done.output
    return done.output


def listed_in_help(name):
    """Return the flags that a command's help prints, by heading."""
    sections = re.findall(r"^(\S.*):\n((?:  .*\n)+)", printed_help(name), re.MULTILINE)
    return {title: re.findall(r"^  (?:-\w, )?(--[\w-]+)", rows, re.M) for title, rows in sections}


def test_the_usual_flags_come_first():
    listed = listed_in_help("annotate push")
    assert list(listed)[:2] == ["Arguments", "Usual options"]
    assert listed["Usual options"] == ["--annotators", "--round", "--limit"]
    assert "--batch" in listed_in_help("infer train support")["Training"]


def test_a_required_flag_comes_first_whatever_its_heading_elsewhere():
    assert listed_in_help("qc simulate")["Usual options"][0] == "--workspace"
    assert listed_in_help("infer eval persuasion")["Usual options"][0] == "--experience"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_and_argument_is_explained_in_a_sentence(name):
    for parameter in COMMANDS[name].params:
        explanation = (parameter.help or "").partition("[default")[0].strip()
        assert re.fullmatch(r"[A-Z]\S* .+\.", explanation), parameter.opts[0]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_no_python_type_and_none_of_typers_notation(name):
    types = r"<[^<>\s]+>|\b(?:list|dict|tuple)\[|\b(?:None|True|False|Path)\b"
    notation = r"x[<>]=|\[\[|\{[A-Z]"
    assert re.findall(f"{types}|{notation}", printed_help(name)) == []


def test_the_usage_line_has_the_arguments_as_the_manual_writes_them():
    assert printed_help("annotate push").splitlines()[0].endswith("push [OPTIONS] KIND [FILE...]")
    assert "[default: 5]" in " ".join(printed_help("qc audit").split())


@pytest.mark.parametrize("name", sorted({name.rpartition(" ")[0] for name in COMMANDS}))
def test_a_list_of_commands_cuts_no_summary_short(name):
    listed = printed_help(name).partition("\nCommands:\n")[2]
    assert listed.endswith(".\n")
    assert "..." not in listed


def test_help_lists_every_flag_once():
    for name, command in SECTIONED.items():
        listed = [flag for flags in listed_in_help(name).values() for flag in flags]
        assert sorted(listed) == sorted([*flags_of(command), "--help"]), name


def test_every_long_command_has_sections():
    long = {name for name, command in COMMANDS.items() if len(flags_of(command)) > 12}
    assert [name for name in long if len(listed_in_help(name)) < 4] == []


def test_no_section_names_a_flag_that_is_gone():
    taken = defaultdict(set)
    for command in SECTIONED.values():
        taken[type(command)].update(flags_of(command))
    for kind, flags in taken.items():
        assert set(" ".join(kind.sections.values()).split()) - flags == set()
