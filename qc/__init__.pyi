# The public names. lazy_loader reads this file, and imports each name when it is first used.

from .audits import audit as audit
from .consensus.acceptance import accept as accept
from .consensus.acceptance import undo_accept as undo_accept
from .consensus.disputes import disputes as disputes
from .estimates.command import estimate as estimate
from .exams.command import grade as grade
from .ratings.frames import agreement as agreement
from .reports.command import report as report
from .runs.combination import combine_runs as combine_runs
from .runs.comparison import compare_runs as compare_runs
from .scores.command import score as score
from .simulation.study import simulate as simulate
