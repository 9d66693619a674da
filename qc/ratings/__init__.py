"""Reading a user's table of ratings."""
