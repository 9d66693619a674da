"""`annotate import` and `annotate fetch`: downloading corpora, and storing them in a workspace."""
