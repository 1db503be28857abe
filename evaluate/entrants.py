"""Who plays, and which game they agree on."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chaoszoo.agents.agent import Agent
from chaoszoo.agents.specs import AgentSpec, make_agent
from chaoszoo.envs.errors import InputError
from chaoszoo.envs.game import Game
from chaoszoo.envs.registry import GAMES, make_game


@dataclass(frozen=True)
class Entrant:
    name: str
    spec: AgentSpec  # what a worker makes its own agent from
    agent: Agent

    @classmethod
    def of(cls, spec: AgentSpec) -> "Entrant":
        agent = make_agent(spec)
        return cls(agent.name, spec, agent)


def listed(specs: AgentSpec | Iterable[AgentSpec]) -> list[AgentSpec]:
    """One agent stands for a list of one."""
    return list(specs) if isinstance(specs, Iterable) and not isinstance(specs, str | os.PathLike) else [specs]


def settle_game(entrants: Sequence[Entrant], game: Game | str | None, options: Mapping[str, Any] | None) -> Game:
    """The game that was asked for, or else that of the first entrant who has one, with `options` changed."""
    owners = [(entrant.name, entrant.agent.game) for entrant in entrants if entrant.agent.game is not None]
    for name, own in owners[1:]:
        if own.name != owners[0][1].name:
            raise InputError(
                f"{owners[0][0]} plays {owners[0][1].title} but {name} plays {own.title}. Give agents of one game."
            )
    if game is None and not owners:
        raise InputError(f"no checkpoint says which game to play. Name it with --game or game=: {' or '.join(GAMES)}.")
    chosen = owners[0][1] if game is None else game if isinstance(game, Game) else make_game(game)
    if owners and owners[0][1].name != chosen.name:
        raise InputError(
            f"{owners[0][0]} plays {owners[0][1].title}, not {chosen.title}. Leave out the game, or change the agent."
        )
    if owners and not isinstance(game, Game):
        chosen = owners[0][1]
    if options:
        chosen = make_game(chosen.name, **{**chosen.options, **options})
    for entrant in entrants:
        entrant.agent.check(chosen)
    return chosen
