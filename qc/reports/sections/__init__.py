"""The report's subjects. Each module measures one, and has its own sentences and tables."""
