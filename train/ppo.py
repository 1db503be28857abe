"""PPO, from top to bottom: collect moves, work out their returns, and descend the loss."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chaoszoo.agents.networks.interface import AUXILIARY, MARGIN, WIN
from chaoszoo.envs.game import Game
from chaoszoo.envs.positions import Actions, Rows
from chaoszoo.train.learner import Learner
from chaoszoo.train.returns import Floats, lambda_returns
from chaoszoo.train.self_play import SelfPlay

_WIN_VALUE_WEIGHT = 0.1  # wins vary far more than margins do


@dataclass(frozen=True)
class Rollout:
    """A row for each move."""

    game: Game
    observations: NDArray[np.int8]
    masks: NDArray[np.int8]
    actions: Tensor
    log_probabilities: Tensor  # of the actions, when they were chosen
    advantages: Tensor  # for the mover, with mean 0 and deviation 1
    targets: Tensor  # for the values


def iterate(learner: Learner) -> int:
    """Play, and then learn from those moves. Gives their number."""
    config = learner.config
    rollouts = [collect(learner, games) for games in learner.self_plays]
    for _ in range(config.epochs):
        splits = [np.array_split(learner.rng.permutation(len(each.masks)), config.minibatches) for each in rollouts]
        for minibatch in zip(*splits, strict=True):
            size = sum(map(len, minibatch))
            learner.update(
                (len(rows) / size, *loss(learner, rollout, rows))
                for rollout, rows in zip(rollouts, minibatch, strict=True)
            )
    return sum(len(rollout.masks) for rollout in rollouts)


def collect(learner: Learner, games: SelfPlay) -> Rollout:
    config, count = learner.config, len(games.positions)
    steps = []
    games.draw_from(learner.rng)
    for _ in range(config.horizon):
        observed, mover = games.positions.observe(), games.positions.player
        probabilities, value = learner.act(games.game, *observed)
        action = sample(probabilities, learner.rng)
        ended, final_target = learner.play(games, action)
        steps.append((*observed, action, probabilities[np.arange(count), action], mover, value, ended, final_target))
    observations, masks, actions, chances, movers, values, done, finals = map(list, zip(*steps, strict=True))
    movers.append(games.positions.player)
    values.append(learner.act(games.game, *games.positions.observe())[1])

    all_values, all_movers, all_done = np.stack(values), np.stack(movers), np.stack(done)
    final_targets = np.zeros_like(all_values[:-1])
    final_targets[all_done] = np.concatenate(finals)
    targets = lambda_returns(all_values, all_movers, all_done, final_targets, config.forecast_lambda)
    all_values, final_targets = all_values[..., :AUXILIARY], final_targets[..., :AUXILIARY]
    gains = lambda_returns(all_values, all_movers, all_done, final_targets, config.advantage_lambda) - all_values[:-1]
    advantages = config.win_weight * gains[..., WIN] + (1 - config.win_weight) * gains[..., MARGIN]
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

    rest = (np.stack(actions), np.log(np.stack(chances)), advantages, targets)
    tensors = (torch.from_numpy(array).flatten(0, 1).to(learner.network.device) for array in rest)
    return Rollout(games.game, np.concatenate(observations), np.concatenate(masks), *tensors)


def sample(probabilities: Floats, rng: np.random.Generator) -> Actions:
    """An action for each row. One of probability 0 is never drawn, whatever the rounding."""
    running = torch.from_numpy(probabilities).cumsum(1)
    marks = torch.from_numpy(1 - rng.random((len(running), 1), np.float32)) * running[:, -1:]
    return torch.searchsorted(running, marks)[:, 0].numpy()


def loss(learner: Learner, rollout: Rollout, rows: Rows) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss on some of a rollout's moves, and its parts by name."""
    config = learner.config
    with learner.precision():
        policy, values = learner.network(rollout.game, rollout.observations[rows], rollout.masks[rows])
    chosen = torch.from_numpy(rows.astype(np.int64)).to(policy.device)

    change = policy.gather(1, rollout.actions[chosen, None])[:, 0] - rollout.log_probabilities[chosen]
    ratio, advantages = change.exp(), rollout.advantages[chosen]
    surrogate = torch.minimum(ratio * advantages, ratio.clamp(1 - config.clip, 1 + config.clip) * advantages).mean()
    entropy = -(policy.softmax(1) * policy).sum(1).mean()
    errors = (values - rollout.targets[chosen]).square().mean(0)
    auxiliary = errors[AUXILIARY:].sum() / max(len(errors) - AUXILIARY, 1)

    entropy_weight = config.final_entropy + (config.entropy - config.final_entropy) * learner.left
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
