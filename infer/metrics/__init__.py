"""The MENTOS paper's measures of a response against its reference."""
