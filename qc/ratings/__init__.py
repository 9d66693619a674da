"""Reading anyone's table of ratings, in any usual layout, to measure agreement on it."""
