"""The lead's commands on a study as it stands: its status, its schemes, and single labels."""
