"""Players: baselines, searches, networks and the checkpoints that hold them."""

from typing import TYPE_CHECKING

from chaoszoo.agents.agent import Agent
from chaoszoo.agents.checkpoint import CheckpointInfo, read_info
from chaoszoo.agents.policy_agent import PolicyAgent
from chaoszoo.agents.specs import make_agent
from chaoszoo.envs.lazy import lazy_names

if TYPE_CHECKING:
    from chaoszoo.agents.guided_search import GuidedSearchAgent
    from chaoszoo.agents.network_agent import NetworkAgent
else:  # these load torch
    __getattr__ = lazy_names(
        __name__,
        {"GuidedSearchAgent": "chaoszoo.agents.guided_search", "NetworkAgent": "chaoszoo.agents.network_agent"},
    )

__all__ = ["Agent", "CheckpointInfo", "GuidedSearchAgent", "NetworkAgent", "PolicyAgent", "make_agent", "read_info"]
