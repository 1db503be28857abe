"""Searches that serve every game: plain UCT, and search guided by a network."""
