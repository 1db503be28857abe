"""Agents that play only Noise and Spiral."""
