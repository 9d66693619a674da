"""Label Studio itself: installing it, running it and talking to it."""
