"""The `qc` command. Its modules import little until a command runs, so help is quick."""

from annotate.cli.console import new_app, run
from annotate.cli.help_sections import with_sections
from qc.cli import audit, consensus, estimate, grade, report, runs, score, simulate

_TABLE_FLAGS = "--categories --sheet --column --sets"
ReportCommand = with_sections(
    {
        "Whose work": "--round --exclude",
        "Thresholds": "--min-ac1 --epsilon",
        "Reading a table of ratings": f"{_TABLE_FLAGS} --ordered --raters --layout",
    }
)
AcceptCommand = with_sections(
    {
        "Whose labels count": "--exclude --trust --run",
        "Disputes": "--any-wording --discard-disputed",
        "Undoing": "--undo --decision",
    }
)
EstimateCommand = with_sections({"Reading your own table": _TABLE_FLAGS})

app = new_app("Grade exams, measure agreement, find faults, accept labels and estimate shares.")
app.command()(grade.grade)
app.command(cls=ReportCommand)(report.report)
app.command()(audit.audit)
app.command(cls=AcceptCommand)(consensus.accept)
app.command()(consensus.disputes)
app.command()(score.score)
app.command()(runs.compare)
app.command()(runs.combine)
app.command(cls=EstimateCommand)(estimate.estimate)
app.command()(simulate.simulate)


def main() -> None:
    run(app)
