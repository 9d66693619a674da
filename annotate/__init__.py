"""Reading dialogues, drafting their labels and collecting corrections."""
