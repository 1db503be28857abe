"""Grading against perfect play, and the suite of solved positions."""
