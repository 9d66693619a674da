"""Reading users' files as text, JSON or tables, whatever they hold. Every package uses these."""
