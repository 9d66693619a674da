"""The metrics that compare a generated response with a reference, as in the MENTOS paper."""
