"""A seeded study by simulated annotators, whose known faults a report should find."""
