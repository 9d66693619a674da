"""The `qc` command. Its modules import little until a command runs, so help is quick."""

from annotate.cli.console import new_app, run
from qc.cli import audit, consensus, estimate, grade, report, runs, score, simulate

app = new_app("Grade exams, measure agreement, find faults, accept labels and estimate shares.")
app.command()(grade.grade)
app.command()(report.report)
app.command()(audit.audit)
app.command()(consensus.accept)
app.command()(consensus.disputes)
app.command()(score.score)
app.command()(runs.compare)
app.command()(runs.combine)
app.command()(estimate.estimate)
app.command()(simulate.simulate)


def main() -> None:
    run(app)
