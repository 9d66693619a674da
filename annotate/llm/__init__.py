"""One interface to language models, with its back ends and its reply cache."""
