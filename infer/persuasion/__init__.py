"""TTBYS (Ma et al.), its baselines, their evaluation and the persuasive agents."""
