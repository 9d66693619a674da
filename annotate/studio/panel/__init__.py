"""The panel: what it is sent for each dialogue, and how its answers are read."""
