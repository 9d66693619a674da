"""`qc score`: runs' drafts against the accepted labels."""
