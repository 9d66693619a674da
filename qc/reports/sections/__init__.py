"""The report's subjects, each with its own figures, sentences and tables."""
