"""The built-in tagger: rules for English, and small linear models once labels are accepted."""

from annotate.pretag.builtin.readings import RULEBOOKS
from annotate.pretag.builtin.tagger import VERSION, BuiltinTagger

__all__ = ["RULEBOOKS", "VERSION", "BuiltinTagger"]
