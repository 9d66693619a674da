"""Sending tasks to Label Studio, and bringing the answers back.

`push` sends the tasks that `annotate.rounds` planned, and `pull` fetches the answers, both through
`client`. `screens` says what a task looks like, and `server` runs tomkit's own Label Studio.
"""
