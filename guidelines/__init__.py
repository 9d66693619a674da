"""Tutorials, definitions, exams and prompt templates, as text. `guidelines.loader` reads them."""
