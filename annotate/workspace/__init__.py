"""The workspace: one folder that holds a study's dialogues, labels and decisions in SQLite.

`database` opens it. Each other module holds the queries for one group of tables.
"""
