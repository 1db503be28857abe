"""Intervals and ratings, as pure functions of counts."""
