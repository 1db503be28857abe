"""PPO, from top to bottom: collect moves, work out their returns, and descend the loss."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chaoszoo.agents.networks.interface import AUXILIARY, MARGIN, WIN, Inputs, Network
from chaoszoo.envs.positions import Actions
from chaoszoo.train.config import Config
from chaoszoo.train.learner import Learner, extremes
from chaoszoo.train.returns import Floats, lambda_returns
from chaoszoo.train.self_play import SelfPlay

_WIN_VALUE_WEIGHT = 0.1  # wins vary far more than margins do


class Moves(NamedTuple):
    """The moves of one call of the network. A minibatch is made of whole ones, so no position is encoded twice."""

    inputs: Inputs
    actions: Tensor
    log_probabilities: Tensor  # of the actions, when they were chosen
    advantages: Tensor  # for the mover, with mean 0 and deviation 1 over the rollout
    targets: Tensor  # for the values


def iterate(learner: Learner) -> None:
    """Play `horizon` moves in every game, and then learn from them."""
    config, network, loss_of = learner.config, learner.network, learner.compiled(loss)
    entropy_weight = config.final_entropy + (config.entropy - config.final_entropy) * learner.left
    weight = torch.tensor(entropy_weight, device=network.device)
    rollouts = [collect(learner, games) for games in learner.self_plays]
    for _ in range(config.epochs):
        splits = [np.array_split(learner.rng.permutation(len(rollout)), config.minibatches) for rollout in rollouts]
        for numbers in zip(*splits, strict=True):
            minibatch = [rollout[number] for rollout, own in zip(rollouts, numbers, strict=True) for number in own]
            size = sum(len(moves.actions) for moves in minibatch)
            learner.update((len(moves.actions) / size, *loss_of(network, moves, config, weight)) for moves in minibatch)


def collect(learner: Learner, games: SelfPlay) -> list[Moves]:
    config, send = learner.config, learner.network.send
    inputs, actions, log_probabilities, values, movers, done, endings = [], [], [], [], [], [], []
    for time in range(config.horizon + 1):  # the last look only values the positions that the moves led to
        encoded = learner.encode(games.positions, config.parts)
        answers = [act(learner, part) for part in encoded]
        action, log_probability, value = map(np.concatenate, zip(*answers, strict=True))
        values.append(value)
        movers.append(games.positions.player)
        if time == config.horizon:
            break
        ended, final_targets = learner.play(games, action)
        inputs += encoded
        actions.append(action)
        log_probabilities.append(log_probability)
        done.append(ended)
        endings.append(final_targets)

    advantages, targets = returns(config, np.stack(values), np.stack(movers), np.stack(done), np.concatenate(endings))
    arrays = np.concatenate(actions), np.concatenate(log_probabilities), advantages, targets
    sizes = [len(each.masks) for each in inputs]
    return list(map(Moves, inputs, *(send(array).split(sizes) for array in arrays)))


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


def returns(
    config: Config, values: Floats, movers: NDArray[np.int8], done: NDArray[np.bool_], endings: Floats
) -> tuple[Floats, Floats]:
    """Each move's advantage and targets. `endings` are the final targets of the games that are `done`, in order."""
    final_targets = np.zeros_like(values[:-1])
    final_targets[done] = endings
    targets = lambda_returns(values, movers, done, final_targets, config.forecast_lambda)
    values, final_targets = values[..., :AUXILIARY], final_targets[..., :AUXILIARY]
    gains = lambda_returns(values, movers, done, final_targets, config.advantage_lambda) - values[:-1]
    advantages = config.win_weight * gains[..., WIN] + (1 - config.win_weight) * gains[..., MARGIN]
    return (advantages.ravel() - advantages.mean()) / (advantages.std() + 1e-8), np.concatenate(targets)


def loss(network: Network, moves: Moves, config: Config, entropy_weight: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss, and its parts by name."""
    policy, values = network(moves.inputs)
    change = policy.gather(1, moves.actions[:, None])[:, 0] - moves.log_probabilities
    ratio, advantages = change.exp(), moves.advantages
    surrogate = torch.minimum(ratio * advantages, ratio.clamp(1 - config.clip, 1 + config.clip) * advantages).mean()
    entropy = -(policy.softmax(1) * policy).sum() / len(policy)
    errors = (values - moves.targets).square().mean(0)
    auxiliary = errors[AUXILIARY:].sum() / max(len(errors) - AUXILIARY, 1)
    total = (
        config.forecast_weight * (errors[MARGIN] + _WIN_VALUE_WEIGHT * errors[WIN])
        + config.details_weight * auxiliary
        - surrogate
        - entropy_weight * entropy
    )
    return total, {
        "loss/policy": -surrogate,
        "loss/win": errors[WIN],
        "loss/margin": errors[MARGIN],
        "loss/details": auxiliary,
        "policy/entropy": entropy,
        "policy/kl": (ratio - 1 - change).mean(),
        "policy/clipped": ((ratio - 1).abs() > config.clip).float().mean(),
    }
