"""Agents that play only Order and Chaos."""
