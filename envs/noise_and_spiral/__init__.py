"""Noise and Spiral: rules, encoding, notation and drawing."""
