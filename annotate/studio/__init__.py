"""Work for annotators, in Label Studio.

`planning` decides who gets what and stores it, `pushing` sends it, and `pulling` brings the answers
back. `screens` says what a task looks like, and `server` runs Label Studio and talks to it.
"""
