"""What a report measures, one subject in each module."""
