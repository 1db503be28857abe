"""Who plays in a contest."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from chaoszoo.agents.agent import Agent
from chaoszoo.agents.specs import AgentSpec, make_agent


@dataclass(frozen=True)
class Entrant:
    name: str
    key: str  # what a saved tournament knows it by
    spec: AgentSpec  # what a worker makes its own agent from
    agent: Agent

    @classmethod
    def of(cls, spec: AgentSpec) -> "Entrant":
        agent = make_agent(spec)
        return cls(agent.name, agent.name, spec, agent)


def listed(specs: AgentSpec | Iterable[AgentSpec]) -> list[AgentSpec]:
    """One agent stands for a list of one."""
    return list(specs) if isinstance(specs, Iterable) and not isinstance(specs, str | os.PathLike) else [specs]
