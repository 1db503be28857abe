"""What every game's text and pictures share, and GIFs of recorded games."""
