"""The PPO update."""

import numpy as np
import torch
from torch import Tensor

from chaoszoo.agents.network import DETAILS, MARGIN, WIN, Network
from chaoszoo.train.config import Config
from chaoszoo.train.rollout import Rollout
from chaoszoo.train.table import Rows

_WIN_FORECAST_WEIGHT = 0.1  # wins vary far more than margins do


def ppo_loss(
    network: Network, rollout: Rollout, rows: Rows, config: Config, entropy_weight: float
) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss on some of a rollout's moves, and its parts by name."""
    policy, forecasts = network(rollout.game, rollout.observations[rows], rollout.masks[rows])
    chosen = torch.from_numpy(rows.astype(np.int64)).to(network.device)

    change = policy.gather(1, rollout.actions[chosen, None])[:, 0] - rollout.log_probabilities[chosen]
    ratio, advantages = change.exp(), rollout.advantages[chosen]
    surrogate = torch.minimum(ratio * advantages, ratio.clamp(1 - config.clip, 1 + config.clip) * advantages).mean()
    entropy = -(policy.softmax(1) * policy).sum(1).mean()
    errors = (forecasts - rollout.targets[chosen]).square().mean(0)
    details = errors[DETAILS:].sum() / max(len(errors) - DETAILS, 1)

    loss = (
        config.forecast_weight * (errors[MARGIN] + _WIN_FORECAST_WEIGHT * errors[WIN])
        + config.details_weight * details
        - surrogate
        - entropy_weight * entropy
    )
    return loss, {
        "loss/policy": -surrogate,
        "loss/win": errors[WIN],
        "loss/margin": errors[MARGIN],
        "loss/details": details,
        "policy/entropy": entropy,
        "policy/kl": (ratio - 1 - change).mean(),
        "policy/clipped": ((ratio - 1).abs() > config.clip).float().mean(),
    }
