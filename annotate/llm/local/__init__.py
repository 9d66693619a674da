"""The back end for `--model hf:ID`, which runs a Hugging Face model in this process."""
