"""Quality control: agreement, audit, grading, consensus, estimates and the report."""

from typing import TYPE_CHECKING

from annotate.lazy import importer

if TYPE_CHECKING:
    from qc.audits import audit
    from qc.consensus.acceptance import accept, undo_accept
    from qc.consensus.disputes import disputes
    from qc.estimates.command import estimate
    from qc.exams.command import grade
    from qc.ratings.frames import agreement
    from qc.reports.command import report
    from qc.scores.command import score
    from qc.simulation.study import simulate

__all__ = [
    "accept",
    "agreement",
    "audit",
    "disputes",
    "estimate",
    "grade",
    "report",
    "score",
    "simulate",
    "undo_accept",
]

_HOMES = {
    "accept": "qc.consensus.acceptance",
    "agreement": "qc.ratings.frames",
    "audit": "qc.audits",
    "disputes": "qc.consensus.disputes",
    "estimate": "qc.estimates.command",
    "grade": "qc.exams.command",
    "report": "qc.reports.command",
    "score": "qc.scores.command",
    "simulate": "qc.simulation.study",
    "undo_accept": "qc.consensus.acceptance",
}
__getattr__ = importer(__name__, _HOMES)
