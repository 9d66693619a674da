"""Anyone's ratings table, long or wide: from a file to a DataFrame, and from there to codes."""
