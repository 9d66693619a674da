"""`decide`: the one function that says which labels of a dialogue count."""

from dataclasses import replace

from schemas.consensus.evidence import WHOLE, Evidence, Policy
from schemas.consensus.outcome import DISCARDED_BY_JUDGE, Outcome
from schemas.consensus.sources import Sources


def decide(evidence: Evidence, policy: Policy) -> Outcome:
    """Work out what is accepted, disputed and waiting in one dialogue.

    Each field of each turn goes to the first of these sources that speaks:

    1. the lead's edit;
    2. a verdict, while the answers that it judged stand;
    3. what was decided elsewhere from the same answers (see `Inheritance`);
    4. the annotators' vote;
    5. labels that were imported as a finished corpus;
    6. a run that the lead accepted, where no annotator answered.

    A source speaks when it accepts or disputes the field, so a dispute is never filled from a
    later one. Fields that are tied by `after` go together, and all concerns come from one ledger.

    Args:
        evidence: Everything that people said about the dialogue.
        policy: The lead's choices about whose labels count.
    """
    if evidence.discarded:
        return Outcome(discarded=evidence.discarded)
    sources = Sources(evidence, policy)
    outcome = sources.outcome()
    reason = ""
    if evidence.inheritance and not sources.screened:
        reason = evidence.inheritance.discarded
    elif (turn := sources.judges.discarded_at) is not None:
        reason = f"no consensus{'' if turn == WHOLE else f' at turn {turn}'}; {DISCARDED_BY_JUDGE}"
    elif evidence.discard_if_disputed and (disputes := outcome.disputes()):
        reason = f"no consensus at turn {min(disputes)}: {disputes[min(disputes)]}"
    if reason and sources.edits.turns:
        warning = f"not discarded, since the lead set a label: {reason}"
        return replace(outcome, warnings=(*outcome.warnings, warning))
    return Outcome(discarded=reason) if reason else outcome
