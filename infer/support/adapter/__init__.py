"""The fine-tuning of a LoRA adapter that infers the supporter's states."""
