"""Annotators' answers in a workspace, and their agreement on each field.

The report, the dataset card, the estimates and `qc.screening` all start from here.
"""
