"""Plays a study through tomkit's public commands alone. Start with `driver.Study`."""

from tests.study.drafts import COST, TIME, blind, emotions
from tests.study.driver import Study
from tests.study.screen import Concern

ANA, BEN, CAI = "ana@example.org", "ben@example.org", "cai@example.org"
JUDGE = "judge@example.org"

__all__ = ["ANA", "BEN", "CAI", "COST", "JUDGE", "TIME", "Concern", "Study", "blind", "emotions"]
