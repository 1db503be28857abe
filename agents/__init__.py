"""Players: baselines, searches, networks and the checkpoints that hold them."""

from chaoszoo.agents.agent import Agent
from chaoszoo.agents.specs import make_agent

__all__ = ["Agent", "make_agent"]
