"""`qc estimate`: a corpus's label shares from pre-tags and a random sample that people checked."""
