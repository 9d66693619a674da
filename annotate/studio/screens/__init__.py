"""What annotators see, and how values are written to and read from its controls."""
