"""Playing a few moves at a table, and working out what they teach."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chaoszoo.agents.network import DETAILS, MARGIN, WIN, Network
from chaoszoo.envs.game import Game
from chaoszoo.envs.positions import Actions
from chaoszoo.train.config import Config
from chaoszoo.train.errors import require_finite
from chaoszoo.train.monitor import Meter
from chaoszoo.train.returns import Floats, lambda_returns
from chaoszoo.train.table import Table


@dataclass(frozen=True)
class Rollout:
    """A row for each move."""

    game: Game
    observations: NDArray[np.int8]
    masks: NDArray[np.int8]
    actions: Tensor
    log_probabilities: Tensor  # of the actions, when they were chosen
    advantages: Tensor  # for the mover, with mean 0 and deviation 1
    targets: Tensor  # for the forecasts


def look(network: Network, table: Table) -> tuple[Floats, Floats]:
    """The network's probabilities and forecasts in the games as they stand."""
    with torch.inference_mode():
        policy, forecasts = network(table.game, table.step.observation, table.step.action_mask)
    probabilities, numbers = policy.softmax(1).cpu().numpy(), forecasts.float().cpu().numpy()
    require_finite({"the policy": probabilities[:, 0].sum(), "the forecast": numbers.sum()})
    return probabilities, numbers


def collect(network: Network, table: Table, config: Config, rng: np.random.Generator, meter: Meter) -> Rollout:
    horizon, count = config.horizon, len(table.step.player)
    observations = np.empty((horizon, *table.step.observation.shape), np.int8)
    masks = np.empty((horizon, *table.step.action_mask.shape), np.int8)
    actions, chances = np.empty((horizon, count), np.int64), np.empty((horizon, count), np.float32)
    movers, done = np.empty((horizon + 1, count), np.int8), np.zeros((horizon, count), np.bool_)
    seen, endings = [], []
    table.draw_from(rng)
    for time in range(horizon + 1):
        with meter.timing("acting"):
            probabilities, forecast = look(network, table)
        seen.append(forecast)
        movers[time] = table.step.player
        if time == horizon:
            break
        observations[time], masks[time] = table.step.observation, table.step.action_mask
        actions[time] = sample(probabilities, rng)
        chances[time] = probabilities[np.arange(count), actions[time]]
        # An opponent plays at full precision, as it will when it is evaluated.
        with meter.timing("environment"), torch.autocast(network.device.type, enabled=False):
            rows, ended = table.play(actions[time])
            done[time, rows] = True
            endings.append(network.truths(ended.positions))
        meter.note("games/moves", [len(moves) for moves in ended.moves])
        meter.note("games/player_0_score", (1 + endings[-1][:, WIN]) / 2)
        if config.against:
            meter.note("games/learner_score", (1 + endings[-1][:, WIN] * (1 - 2 * ended.seats)) / 2)

    forecasts = np.stack(seen)
    truths = np.zeros_like(forecasts[:-1])
    truths[done] = np.concatenate(endings)
    targets = lambda_returns(forecasts, movers, done, truths, config.forecast_lambda)
    gains = lambda_returns(forecasts[..., :DETAILS], movers, done, truths[..., :DETAILS], config.advantage_lambda)
    gains -= forecasts[:-1, :, :DETAILS]
    advantages = config.win_weight * gains[..., WIN] + (1 - config.win_weight) * gains[..., MARGIN]
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

    observations, masks = (array.reshape(-1, *array.shape[2:]) for array in (observations, masks))
    rest = (actions, np.log(chances), advantages, targets)
    return Rollout(
        table.game, observations, masks, *(torch.from_numpy(a).flatten(0, 1).to(network.device) for a in rest)
    )


def sample(probabilities: Floats, rng: np.random.Generator) -> Actions:
    """An action for each row. One of probability 0 is never drawn, whatever the rounding."""
    running = torch.from_numpy(probabilities).cumsum(1)
    marks = torch.from_numpy(1 - rng.random((len(running), 1), np.float32)) * running[:, -1:]
    return torch.searchsorted(running, marks)[:, 0].numpy()
