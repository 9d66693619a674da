"""The `annotate` command. Its modules import little until a command runs, so help is quick."""

from annotate.cli import corpora, pretag, rounds, show, status, studio, summarize
from annotate.cli.console import new_app, run

app = new_app("Import dialogues, draft their labels and have people correct them.")
app.command()(corpora.fetch)
app.command("import")(corpora.import_)
app.command()(pretag.pretag)
app.command()(summarize.summarize)
app.command()(show.show)
app.command()(status.status)
studio.register(app)
rounds.register(app)


def main() -> None:
    run(app)
