"""`qc grade`: marking exams."""
