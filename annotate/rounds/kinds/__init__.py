"""One planner for each kind of round."""
