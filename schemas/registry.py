"""The sets of rules and the strategy spellings that a scheme.toml can choose by name."""

from schemas import persuasion, support

RULES = {
    "persuasion": persuasion.RULES,
    "persuasion-1": persuasion.RULES_1,
    "support": support.RULES,
}
STRATEGY_SPELLINGS = {"esconv": support.spell_strategy}
