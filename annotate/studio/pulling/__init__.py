"""Bringing annotators' work back: from the server or a file, to answers, to labels."""
