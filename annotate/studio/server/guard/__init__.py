"""Roles for Label Studio Community: the lead may do anything, an annotator only their own work.

This package runs inside the server. It is copied there at each start, so it imports nothing from
the rest of tomkit. It adds Django middleware, and changes none of Label Studio's files.
"""
