"""From annotators' labels to accepted ones: `voting` decides, and `accepting` records it."""
