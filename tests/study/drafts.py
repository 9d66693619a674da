"""Model-written drafts for the built-in schemes, and labels as a table's cells."""

COST, TIME = "The class costs too much.", "There is no time."
ROLES = {"persuasion": ("persuader", "persuadee"), "support": ("seeker", "supporter")}
_EMOTIONS = (
    "sadness disgust anger anticipation joy trust fear surprise hopelessness remorse "
    "disappointment sentimental jealousy pessimism embarrassment pride nervousness delight "
    "gratitude hope guilt curiosity"
)


def emotions(**scores):
    """Every item of the support scheme's scale: 0, unless it is given."""
    return dict.fromkeys(_EMOTIONS.split(), 0) | scores


def persuasion(dialogue, turn):
    """Two concerns are raised at turn 1, and both are resolved at turn 3."""
    if turn < 3:
        beliefs, desire = f"concern: {COST}\nconcern: {TIME}", -1
    else:
        beliefs, desire = (
            "positive: It is worth a try." if turn == 3 else "positive: Still keen.",
            1,
        )
    return {"strategy": ["Logical Appeal"], "beliefs": beliefs, "desire": desire}


def support(dialogue, turn):
    if turn == 1:
        return {}
    return {
        "belief": f"Believes {dialogue} {turn}.",
        "emotion": emotions(sadness=2),
        "intent": f"Intends {dialogue} {turn}.",
    }


DRAFTS = {"persuasion": persuasion, "support": support}


def blind(desire=0, concerns=("Too dear.",), strategy=("Logical Appeal",)):
    """A persuasion turn filled in from nothing, whose concerns hold from first to last."""
    ledger = [(text, 1) for text in concerns]
    return {"strategy": list(strategy), "concerns": ledger, "desire": desire}


def cell(value):
    """A value as docs/input-formats.md has it written."""
    if isinstance(value, list):
        return "; ".join(value) or "none"
    if isinstance(value, dict):
        return ", ".join(f"{item} {score}" for item, score in value.items())
    return str(value)
