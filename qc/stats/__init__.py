"""Statistics on plain arrays. Nothing here knows of schemes, files or the workspace."""
