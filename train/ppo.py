"""PPO, from top to bottom: collect moves, work out their returns, and descend the loss."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from chaoszoo.agents.networks.interface import AUXILIARY, Inputs, Network
from chaoszoo.envs.positions import Actions
from chaoszoo.train.config import Config
from chaoszoo.train.finishing import finishing_loss, missed_wins
from chaoszoo.train.learner import Learner, Loss, extremes
from chaoszoo.train.returns import Floats
from chaoszoo.train.self_play import SelfPlay
from chaoszoo.train.values import Trace, reward, value_loss


class Moves(NamedTuple):
    """The moves of one call of the network. A minibatch is made of whole ones, so no position is encoded twice."""

    inputs: Inputs
    actions: Tensor
    log_probabilities: Tensor  # of the actions, when they were chosen
    advantages: Tensor  # for the mover, with mean 0 and deviation 1 over the rollout
    targets: Tensor  # for the values
    missed_wins: Tensor | None = None  # if there is a `finishing_weight`


def iterate(learner: Learner) -> None:
    """Play `horizon` moves in every game, and then learn from them."""
    config = learner.config
    entropy_weight = config.final_entropy + (config.entropy - config.final_entropy) * learner.left
    rollouts = [collect(learner, games) for games in learner.self_plays]
    learner.learn(rollouts, loss, torch.tensor(entropy_weight, device=learner.network.device))


def collect(learner: Learner, games: SelfPlay) -> list[Moves]:
    config, trace = learner.config, Trace.empty()
    inputs, actions, log_probabilities, missed = [], [], [], []
    for time in range(config.horizon + 1):  # the last look only values the positions that the moves led to
        encoded = learner.encode(games.positions, config.parts)
        action, log_probability, values = map(
            np.concatenate, zip(*(act(learner, part) for part in encoded), strict=True)
        )
        trace.values.append(values)
        trace.movers.append(games.positions.player)
        if time < config.horizon:
            if config.finishing_weight:
                with learner.meter.timing("environment"):
                    missed.append(missed_wins(games.positions))
            learner.play(games, action, trace)
            inputs += encoded
            actions.append(action)
            log_probabilities.append(log_probability)

    expected = reward(np.concatenate(trace.values[:-1]), config)
    gains = reward(trace.returns(config.advantage_lambda, AUXILIARY), config) - expected
    advantages, targets = (gains - gains.mean()) / (gains.std() + 1e-8), trace.returns(config.forecast_lambda)
    arrays = [np.concatenate(actions), np.concatenate(log_probabilities), advantages, targets]
    if missed:
        arrays.append(np.concatenate(missed))
    return list(map(Moves, inputs, *(learner.send_beside(inputs, array) for array in arrays)))


def act(learner: Learner, inputs: Inputs) -> tuple[Actions, Floats, Floats]:
    """An action drawn from the policy, its log-probability, and the values."""
    marks = learner.network.send(1 - learner.rng.random((len(inputs.masks), 1), np.float32))
    with learner.meter.timing("acting"), torch.no_grad():
        *drawn, checks = (tensor.cpu().numpy() for tensor in learner.compiled(sample)(learner.network, inputs, marks))
    learner.require_sane(checks)
    return drawn[0], drawn[1], drawn[2]


def sample(network: Network, inputs: Inputs, marks: Tensor) -> tuple[Tensor, ...]:
    """`marks` are uniform in (0, 1]."""
    policy, values = network(inputs)
    running = policy.softmax(1).cumsum(1)
    actions = torch.searchsorted(running, marks * running[:, -1:]).clamp(max=policy.shape[1] - 1)
    if policy.is_cuda:  # where a running sum is made in parallel, and can creep up over masked actions
        actions = torch.where(inputs.masks.gather(1, actions), actions, policy.argmax(1, keepdim=True))
    return actions[:, 0], policy.gather(1, actions)[:, 0], values, extremes(inputs, policy, values)


def loss(network: Network, moves: Moves, config: Config, entropy_weight: Tensor) -> Loss:
    policy, values = network(moves.inputs)
    change = policy.gather(1, moves.actions[:, None])[:, 0] - moves.log_probabilities
    ratio, advantages = change.exp(), moves.advantages
    surrogate = torch.minimum(ratio * advantages, ratio.clamp(1 - config.clip, 1 + config.clip) * advantages).mean()
    entropy = -(policy.softmax(1) * policy).sum() / len(policy)
    for_values, errors = value_loss(values, moves.targets, config)
    total = for_values - surrogate - entropy_weight * entropy
    if moves.missed_wins is not None:
        errors["loss/finishing"] = finishing_loss(policy, moves.missed_wins)
        total = total + config.finishing_weight * errors["loss/finishing"]
    return total, {
        "loss/policy": -surrogate,
        **errors,
        "policy/entropy": entropy,
        "policy/kl": (ratio - 1 - change).mean(),
        "policy/clipped": ((ratio - 1).abs() > config.clip).float().mean(),
    }
