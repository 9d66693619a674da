"""Fine-tuning a reasoner with LoRA."""
