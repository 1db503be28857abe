"""Gumbel AlphaZero, from top to bottom: search for every move, and learn the policy that the search improved.

See Danihelka et al., "Policy improvement by planning with Gumbel" (ICLR 2022).
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from chaoszoo.agents.networks.interface import Inputs, Network
from chaoszoo.agents.tree_search.guided import search
from chaoszoo.envs.positions import Positions, draw_seeds
from chaoszoo.train.config import Config
from chaoszoo.train.learner import Learner, Loss, extremes
from chaoszoo.train.returns import Floats
from chaoszoo.train.self_play import SelfPlay
from chaoszoo.train.values import Trace, reward, value_loss


class Moves(NamedTuple):
    """The moves of one call of the network."""

    inputs: Inputs
    policies: Tensor  # as the search improved them
    targets: Tensor  # for the values


class Guide:
    """The learner's network as it is now, valuing positions by the run's reward."""

    def __init__(self, learner: Learner, roots: list[Inputs]) -> None:
        self._learner, self._is_first_call = learner, True
        self.priors, self.values = self._look(roots)

    def assess(self, positions: Positions) -> tuple[Floats, Floats]:
        learner, (priors, values) = self._learner, (self.priors, self.values)
        if not (self._is_first_call and len(positions) == len(values)):  # a search starts with its roots
            priors, values = self._look(learner.encode(positions, learner.config.parts))
        self._is_first_call = False
        return priors, reward(values, learner.config)

    def _look(self, encoded: list[Inputs]) -> tuple[Floats, Floats]:
        """Not compiled, since the number of a search's leaves varies."""
        learner = self._learner
        with learner.meter.timing("acting"), learner.in_precision(), torch.no_grad():
            answers = [learner.network(inputs) for inputs in encoded]
            for inputs, answer in zip(encoded, answers, strict=True):
                learner.require_sane(extremes(inputs, *answer).cpu().numpy())
            policy, values = map(torch.cat, zip(*answers, strict=True))
            return policy.softmax(1).cpu().numpy(), values.cpu().numpy()


def prepare(learner: Learner) -> None:
    """Compile the search."""
    roots = learner.self_plays[0].positions[:1]
    search(roots, Guide(learner, learner.encode(roots)), 1)


def iterate(learner: Learner) -> None:
    """Play `horizon` moves in every game, and then learn from them."""
    learner.learn([collect(learner, games) for games in learner.self_plays], loss)


def collect(learner: Learner, games: SelfPlay) -> list[Moves]:
    config, trace = learner.config, Trace.empty()
    inputs, policies = [], []
    for time in range(config.horizon + 1):  # the last look only values the positions that the moves led to
        encoded = learner.encode(games.positions, config.parts)
        guide = Guide(learner, encoded)
        trace.values.append(guide.values)
        trace.movers.append(games.positions.player)
        if time < config.horizon:
            found = search(
                games.positions,
                guide,
                config.simulations,
                seeds=draw_seeds(learner.rng, len(games.positions)),
                win_weight=config.win_weight,
                considered=config.considered,
                value_scale=config.value_scale,
            )
            learner.play(games, found.action, trace)
            inputs += encoded
            policies.append(found.policy)

    arrays = np.concatenate(policies), trace.returns(config.forecast_lambda)
    return list(map(Moves, inputs, *(learner.send_beside(inputs, array) for array in arrays)))


def loss(network: Network, moves: Moves, config: Config) -> Loss:
    policy, values = network(moves.inputs)
    cross_entropy = -(moves.policies * policy).sum() / len(policy)
    for_values, errors = value_loss(values, moves.targets, config)
    entropy = -(policy.softmax(1) * policy).sum().detach() / len(policy)
    return for_values + cross_entropy, {"loss/policy": cross_entropy, **errors, "policy/entropy": entropy}
