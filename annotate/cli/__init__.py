"""The `annotate` command. Its modules import little until a command runs, so help is quick."""

from annotate.cli.console import new_app, run

app = new_app("Import dialogues, draft their labels and have people correct them.")


def main() -> None:
    run(app)
