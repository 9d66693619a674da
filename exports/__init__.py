"""Publishing: Hugging Face datasets, the experience base and the layouts of the papers."""
