"""The ToMBench benchmark (Chen et al. 2024): multiple-choice questions on characters' minds."""
