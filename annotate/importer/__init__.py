"""`annotate import` and `annotate fetch`: storing what the readers in `annotate.corpora` give."""
