"""`qc estimate`: how common each label is in a corpus, from pre-tags and a checked sample."""
