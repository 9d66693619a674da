"""The `annotate` command. Its modules import little until a command runs, so help is quick."""

from annotate.cli import (
    backups,
    calibrate,
    importer,
    pretag,
    privacy,
    rounds,
    schemes,
    set_label,
    show,
    status,
    studio,
    summarize,
)
from annotate.cli.console import new_app, run
from annotate.cli.help_sections import with_sections

ImportCommand = with_sections(
    {
        "When a file is not read as you meant": (
            "--speaker --column --messages --separator --order --encoding --config"
        ),
        "Labels in the files": "--labels --author --origin --judge",
        "Credit": "--citation --licence",
    }
)
PretagCommand = with_sections(
    {
        "Which dialogues": "--ids --split --accepted",
        "What the model sees": "--shots --window",
    }
)
RedactCommand = with_sections({"What to look for": "--name-model --country"})

app = new_app("Import dialogues, draft their labels and have people correct them.")
app.add_typer(schemes.app, name="scheme")
app.command()(importer.fetch)
app.command("import", cls=ImportCommand)(importer.import_)
app.command(cls=PretagCommand)(pretag.pretag)
app.command()(calibrate.calibrate)
app.command()(summarize.summarize)
app.command()(show.show)
app.command()(status.status)
studio.register(app)
rounds.register(app)
app.command("set")(set_label.set_)
app.command()(privacy.remove)
app.command(cls=RedactCommand)(privacy.redact)
app.command()(backups.backup)
app.command()(backups.restore)


def main() -> None:
    run(app)
