"""Flagging annotators. The report names them, and `qc accept` holds back their lone work."""
