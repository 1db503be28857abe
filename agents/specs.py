"""From what a user writes to an agent."""

import os
from pathlib import Path

from chaoszoo.agents.agent import Agent
from chaoszoo.agents.baselines import HeuristicAgent, RandomAgent
from chaoszoo.envs import checks
from chaoszoo.envs.errors import InputError

AgentSpec = Agent | str | os.PathLike[str]

NAMES = ("random", "heuristic")


def make_agent(spec: AgentSpec, seed: int | None = None) -> Agent:
    """An agent from its name or a checkpoint's path. An agent is returned as it is."""
    if isinstance(spec, Agent):
        return spec
    if not isinstance(spec, str | os.PathLike):
        raise InputError(f"an agent is a name or a checkpoint's path, not {checks.quoted(spec)}.")
    text = os.fspath(spec)
    name = text.strip().lower() if isinstance(spec, str) else ""
    if name == "random":
        return RandomAgent(name, seed)
    if name == "heuristic":
        return HeuristicAgent(name, seed)
    if not name or Path(text).suffix or os.sep in text or os.path.exists(text):  # noqa: PTH110
        from chaoszoo.agents.network_agent import NetworkAgent  # loads torch

        return NetworkAgent.load(text, seed)
    raise InputError(f"{checks.unknown('agent', text, NAMES)} Or give a checkpoint's path.")
