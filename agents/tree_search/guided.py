"""`search:N:CHECKPOINT`: a network that looks ahead before it moves."""

import numpy as np
from numpy.typing import NDArray

from chaoszoo import checks
from chaoszoo.agents.agent import Agent, Guide, outcomes
from chaoszoo.agents.tree_search import guided_kernels
from chaoszoo.envs.game import Game
from chaoszoo.envs.kernels.compiling import specialise
from chaoszoo.envs.positions import Actions, Positions, Seeds
from chaoszoo.errors import InputError

MAX_SIMULATIONS = 100_000  # a tree of at most 99 MB

_EXPLORATION = 1.25
_FIRST_PLAY_URGENCY = 0.1  # how much worse than its parent an untried move counts, as a share of the tree's range
_FOREST_BYTES = 128_000_000  # a larger batch is searched a part at a time
_MOST_TREES = 256


class GuidedSearchAgent(Agent):
    """PUCT, led by an agent's `assess`, which is called once per simulation for a whole batch of games."""

    def __init__(self, network_agent: Guide, simulations: int, seed: int | None = None) -> None:
        if not isinstance(network_agent, Guide):
            raise InputError(
                f"{checks.quoted(network_agent)} can't guide a search. Give a checkpoint's agent, or one with `assess`."
            )
        self.simulations = checks.integer("the number of simulations", simulations, 1, MAX_SIMULATIONS)
        self.guide, self._guide_name = network_agent, getattr(network_agent, "name", type(network_agent).__name__)
        super().__init__(f"search:{self.simulations}:{self._guide_name}", seed)
        self.game = getattr(network_agent, "game", None)

    def check(self, game: Game) -> None:
        if isinstance(self.guide, Agent):
            self.guide.check(game)

    def choose(self, positions: Positions, seeds: Seeds) -> Actions:
        size = min(_MOST_TREES, _FOREST_BYTES // ((self.simulations + 1) * guided_kernels.NODE.itemsize))
        parts = [slice(start, start + size) for start in range(0, len(positions), size)]
        return np.concatenate([self._search(positions[part], seeds[part]) for part in parts])

    def _search(self, roots: Positions, seeds: Seeds) -> Actions:
        game, leaves = roots.game, roots[:]
        kernels, barred = specialise(guided_kernels, game.kernels), game.concession
        trees = np.zeros(len(roots), guided_kernels.TREE)
        trees["rng"][:, 0], trees["lowest"], trees["highest"] = seeds, np.inf, -np.inf
        forest = np.empty((len(roots), self.simulations + 1), guided_kernels.NODE)
        choices = np.empty(game.num_actions, np.int8)
        for step in range(self.simulations + 1):  # the first assesses the roots
            kernels.descend_all(
                game.tables, roots.states, trees, forest, step, leaves.states, _EXPLORATION, _FIRST_PLAY_URGENCY
            )
            priors, values = self._assess(leaves)
            kernels.back_up_all(game.tables, trees, forest, leaves.states, priors, values, barred, choices)
        actions = np.empty(len(roots), np.int64)
        kernels.most_visited_all(roots.states, forest, actions)
        return actions

    def _assess(self, leaves: Positions) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
        """Priors for the leaves that aren't finished, and values for them all, from player_0's side."""
        finished, values = leaves.finished, np.empty(len(leaves))
        if finished.any():
            values[finished] = outcomes(leaves[finished]).mean(1)
        going_on = leaves[~finished]
        shape = (len(going_on), leaves.game.num_actions)
        if not len(going_on):
            return np.empty(shape, np.float32), values
        signs = 1 - 2 * going_on.player
        priors, for_mover = map(np.asarray, self.guide.assess(going_on))
        if priors.shape != shape or for_mover.shape != shape[:1]:
            raise InputError(
                f"{self._guide_name} must assess positions with shapes {shape} and {shape[:1]}, "
                f"not {priors.shape} and {for_mover.shape}."
            )
        totals = priors.sum(axis=1)
        if not (np.isfinite(for_mover + totals).all() and priors.min() >= 0 and totals.min() > 0):
            raise InputError(f"{self._guide_name} must assess positions with finite values and probabilities.")
        values[~finished] = signs * for_mover
        return np.ascontiguousarray(priors / totals[:, None], np.float32), values
