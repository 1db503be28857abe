"""From what a user writes to an agent. Each kind is imported when asked for, since some load torch."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from chaoszoo import checks
from chaoszoo.agents.agent import Agent, Guide
from chaoszoo.agents.baselines import HeuristicAgent, RandomAgent, SolverAgent
from chaoszoo.agents.networks.checkpoints import read_info
from chaoszoo.errors import InputError

AgentSpec = Agent | str | os.PathLike[str] | Callable[..., Any]

NAMES = ("random", "heuristic", "mcts:1000", "solver", "pretrained", "search:200:pretrained")


def make_agent(spec: AgentSpec, seed: int | None = None) -> Agent:
    """An agent from its name, a checkpoint's path, a policy, or a policy's `module:name`.

    An agent is returned as it is.
    """
    if isinstance(spec, Agent):
        return spec
    if callable(spec):
        from chaoszoo.agents.policies import PolicyAgent

        return PolicyAgent(spec, seed=seed)
    if isinstance(spec, os.PathLike):
        return _from_checkpoint(os.fspath(spec), seed)
    if not isinstance(spec, str):
        raise InputError(f"an agent is a name, a checkpoint's path or a callable, not {checks.quoted(spec)}.")
    return _built_in(spec.strip(), seed) or _users_own(spec, seed)


def _built_in(text: str, seed: int | None) -> Agent | None:
    kind, *details = text.split(":", 2)
    match kind.lower(), details:
        case "random", []:
            return RandomAgent("random", seed)
        case "heuristic", []:
            return HeuristicAgent("heuristic", seed)
        case "pretrained", []:
            from chaoszoo.agents.networks.agent import PretrainedAgent

            return PretrainedAgent(seed)
        case "mcts", _:
            from chaoszoo.agents.tree_search.uct import TreeSearchAgent

            return TreeSearchAgent(_count(":".join(details), "simulations", "mcts:1000"), seed)
        case "solver", _:
            return SolverAgent(_count(":".join(details), "nodes", "solver:100000") if details else None, seed)
        case "search", _:
            from chaoszoo.agents.tree_search.guided import GuidedSearchAgent

            simulations = _count("".join(details[:1]), "simulations", "search:200:pretrained")
            guide = make_agent(details[1], seed) if len(details) == 2 else None
            if not isinstance(guide, Guide):
                raise InputError("a search is guided by a checkpoint, as in search:200:pretrained or search:200:FILE.")
            return GuidedSearchAgent(guide, simulations, seed)
    return None


def _users_own(text: str, seed: int | None) -> Agent:
    exists = os.path.exists(text)  # noqa: PTH110  (unlike Path.exists, it takes any text)
    if not exists and re.fullmatch(r".{2,}:[\w.]+", text) and not text.endswith(".safetensors"):
        from chaoszoo.agents.policies import load_policy

        return load_policy(text, seed)
    if exists or Path(text).suffix or os.sep in text:
        return _from_checkpoint(text, seed)
    raise InputError(f"{checks.unknown('agent', text, NAMES)} Or give a checkpoint's path, or a policy's module:name.")


def _from_checkpoint(path: str, seed: int | None) -> Agent:
    read_info(path)  # refuses a bad file before torch has loaded
    from chaoszoo.agents.networks.agent import NetworkAgent

    return NetworkAgent.load(path, seed)


def _count(text: str, what: str, example: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", digits := text.strip().replace("_", "").replace(",", "")):
        raise InputError(f"{checks.quoted(text)} is not a number of {what}. Write one as in {example}.")
    return int(digits)
