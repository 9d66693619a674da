"""The built-in tagger: rules for English, and small linear models once labels are accepted."""

from annotate.pretag.builtin.tagger import VERSION, BuiltinTagger
from annotate.pretag.builtin.turn_evidence import RULEBOOKS

__all__ = ["RULEBOOKS", "VERSION", "BuiltinTagger"]
