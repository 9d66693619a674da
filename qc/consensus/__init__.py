"""`qc accept` and `qc disputes`. The rules that decide are in `schemas.consensus`."""
