"""From what a user writes to an agent. Each kind is imported when asked for, since some load torch."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from chaoszoo import checks
from chaoszoo.agents.agent import Agent, Guide
from chaoszoo.agents.baselines import HeuristicAgent, MirrorAgent, PassingAgent, RandomAgent, SolverAgent
from chaoszoo.agents.networks.checkpoints import file_of, read_info
from chaoszoo.agents.networks.factories import Networks, find_factory
from chaoszoo.agents.policies import PolicyAgent, import_named
from chaoszoo.errors import InputError

AgentSpec = Agent | str | os.PathLike[str] | Callable[..., Any]

NAMES = ("random", "heuristic", "mcts:1000", "solver", "pretrained", "search:200:pretrained")


def make_agent(spec: AgentSpec, seed: int | None = None, *, network: Networks = None) -> Agent:
    """An agent from its name, a checkpoint's path, a policy, or a policy's `module:name`.

    An agent is returned as it is. `network` is the user's own network that a checkpoint needs, or a list of several.
    """
    if isinstance(spec, Agent):
        return spec
    if callable(spec):
        return PolicyAgent(spec, seed=seed)
    if isinstance(spec, os.PathLike):
        return _from_checkpoint(file_of(os.fspath(spec)), seed, network)
    if not isinstance(spec, str):
        raise InputError(f"an agent is a name, a checkpoint's path or a callable, not {checks.quoted(spec)}.")
    return _built_in(spec.strip(), seed, network) or _users_own(spec, seed, network)


def _built_in(text: str, seed: int | None, networks: Networks) -> Agent | None:
    kind, *details = text.split(":", 2)
    match kind.lower(), details:
        case "random", []:
            return RandomAgent("random", seed)
        case "heuristic", []:
            return HeuristicAgent("heuristic", seed)
        case "mirror", [] if not os.path.exists(text):  # noqa: PTH110  (a user's file had the name first)
            return MirrorAgent("mirror", seed)
        case "passer", [] if not os.path.exists(text):  # noqa: PTH110
            return PassingAgent(make_agent("pretrained:1"), "passer", seed)
        case "pretrained", _ if all(detail.strip().isdecimal() for detail in details):
            from chaoszoo.agents.networks.agent import PretrainedAgent

            return PretrainedAgent(seed, _count(":".join(details), "a version", "pretrained:1") if details else None)
        case "mcts", _:
            from chaoszoo.agents.tree_search.uct import TreeSearchAgent

            return TreeSearchAgent(_count(":".join(details), "a number of simulations", "mcts:1000"), seed)
        case "solver", _:
            return SolverAgent(
                _count(":".join(details), "a number of nodes", "solver:100000") if details else None, seed
            )
        case "search", _:
            from chaoszoo.agents.tree_search.guided import GuidedSearchAgent

            simulations = _count("".join(details[:1]), "a number of simulations", "search:200:pretrained")
            guide = _guide(details[1], seed, networks) if len(details) == 2 else None
            if not isinstance(guide, Guide):
                raise InputError(
                    "a search is guided by a checkpoint, as in search:200:pretrained or search:200:FILE, "
                    "or by the module:name of a trained torch module or of anything with `assess`."
                )
            return GuidedSearchAgent(guide, simulations, seed)
    return None


def is_built_in(name: str) -> bool:
    """Whether an agent's name is that of one of ours, or of a search by one."""
    return split_search(name)[1].partition(":")[0] in {each.partition(":")[0] for each in (*NAMES, "mirror", "passer")}


def split_search(spec: str) -> tuple[str, str]:
    """Any leading `search:N:`, and the rest."""
    search = re.match(r"(?i)\s*search:[^:]*:", spec)
    return (search[0], spec[search.end() :]) if search else ("", spec)


def _guide(text: str, seed: int | None, networks: Networks) -> object:
    if built_in := _built_in(text.strip(), seed, networks):
        return built_in
    if not _names_code(text):
        return _users_own(text, seed, networks)
    import torch

    from chaoszoo.agents.networks.agent import NetworkAgent
    from chaoszoo.agents.networks.plain import PlainNetwork

    found = import_named(text, "guide", "guide")
    if isinstance(found, torch.nn.Module) and not isinstance(found, Guide):
        return NetworkAgent(PlainNetwork(found, text).eval(), None, text, seed)
    return None if isinstance(found, type) else found


def _names_code(text: str) -> bool:
    exists = os.path.exists(text)  # noqa: PTH110  (unlike Path.exists, it takes any text)
    return not exists and bool(re.fullmatch(r".{2,}:[\w.]+", text)) and not text.endswith(".safetensors")


def _users_own(text: str, seed: int | None, networks: Networks) -> Agent:
    text = file_of(text)
    if _names_code(text):
        found = import_named(text, "policy", "policy")
        return found if isinstance(found, Agent) else PolicyAgent(found, text.strip(), seed)
    if os.path.exists(text) or Path(text).suffix or os.sep in text:  # noqa: PTH110
        return _from_checkpoint(text, seed, networks)
    raise InputError(f"{checks.unknown('agent', text, NAMES)} Or give a checkpoint's path, or a policy's module:name.")


def _from_checkpoint(path: str, seed: int | None, networks: Networks) -> Agent:
    find_factory(read_info(path).architecture, networks, path)  # refuses a bad file before torch has loaded
    from chaoszoo.agents.networks.agent import NetworkAgent

    return NetworkAgent.load(path, seed, network=networks)


def _count(text: str, what: str, example: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", digits := text.strip().replace("_", "").replace(",", "")):
        raise InputError(f"{checks.quoted(text)} is not {what}. Write one as in {example}.")
    return int(digits)
