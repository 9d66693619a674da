"""The steps of an upgrade to format 3 that are written in Python, in the order in which they run.

They read and store with today's code, so they run after every SQL script.
"""

from annotate.workspace.database import Workspace
from annotate.workspace.migrations.acceptances import convert_acceptances
from annotate.workspace.migrations.label_sources import store_label_sources
from annotate.workspace.migrations.run_hashes import store_run_hashes


def convert_old_data(workspace: Workspace) -> int:
    """Convert what earlier releases stored, and return how many accepted turns were taken back."""
    lost = convert_acceptances(workspace)
    store_run_hashes(workspace)
    store_label_sources(workspace)
    return lost
