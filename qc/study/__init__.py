"""What a workspace's record says about its labels, its annotators and its pre-tags."""
