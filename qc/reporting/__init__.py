"""The report: `building` gathers its figures, and the other modules put them in words or files."""
