"""The workspace's own Label Studio: installing and running it, and its annotators' access."""
