"""The SQL of each format, in numbered folders, and the code that converts older data."""
