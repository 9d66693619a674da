"""Running a script of examples/papers/ with its commands in this process, to import torch once."""

from importlib import import_module

from typer.testing import CliRunner

from tests.conftest import ROOT


def run_paper(monkeypatch, name, *arguments):
    """Give the script's exit status, and what its commands printed."""
    printed = []

    def execute(command, words):
        app = import_module(f"{command}.cli").app
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        printed.append(result.output)
        return result.exit_code

    monkeypatch.syspath_prepend(ROOT / "examples" / "papers")
    monkeypatch.setattr("steps.execute", execute)
    return import_module(name).main(list(map(str, arguments))), "\n".join(printed)
