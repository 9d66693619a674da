"""The `infer` command. Its modules import little until a command runs, so help is quick.

Each scheme's module has `register(app, groups)`, where `groups` maps a verb to its typer group.
"""

from annotate.cli.console import new_app, run
from infer.cli import benchmark, persuasion, support, tombench
from infer.cli.help_sections import InferCommand

app = new_app("Reason about mental states with a dataset, and score that reasoning.")
groups = {
    "eval": new_app("Score models and methods on a dataset or a benchmark."),
    "predict": new_app("Infer the mental states in new dialogues."),
    "chat": new_app("Talk with an agent, and save the transcript."),
    "train": new_app("Fine-tune a model to infer mental states."),
}
for verb, group in groups.items():
    app.add_typer(group, name=verb)
persuasion.register(app, groups)
support.register(app, groups)
groups["eval"].command("benchmark", cls=InferCommand)(benchmark.evaluate)
groups["eval"].command("tombench", cls=InferCommand)(tombench.evaluate)


def main() -> None:
    run(app)
