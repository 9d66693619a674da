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

app = new_app("Import dialogues, draft their labels and have people correct them.")
app.add_typer(schemes.app, name="scheme")
app.command()(importer.fetch)
app.command("import")(importer.import_)
app.command()(pretag.pretag)
app.command()(calibrate.calibrate)
app.command()(summarize.summarize)
app.command()(show.show)
app.command()(status.status)
studio.register(app)
rounds.register(app)
app.command("set")(set_label.set_)
app.command()(privacy.remove)
app.command()(privacy.redact)
app.command()(backups.backup)
app.command()(backups.restore)


def main() -> None:
    run(app)
