"""The data models and the rules of each scheme. Nothing here reads or writes a file."""
