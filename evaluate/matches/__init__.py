"""Playing agents against each other: who plays, on what settings, in which process."""
