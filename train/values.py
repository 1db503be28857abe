"""How every algorithm teaches a network its values."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from chaoszoo.agents.networks.interface import AUXILIARY, MARGIN, WIN
from chaoszoo.train.config import Config
from chaoszoo.train.returns import Floats, lambda_returns

_WIN_VALUE_WEIGHT = 0.1  # wins vary far more than margins do


class Trace(NamedTuple):
    """What the values' targets are made of, a move of every game at a time. It ends with a look at where they led."""

    values: list[Floats]
    movers: list[NDArray[np.int8]]
    done: list[NDArray[np.bool_]]
    endings: list[Floats]  # the final targets of the games that are `done`

    @classmethod
    def empty(cls) -> "Trace":
        return cls([], [], [], [])

    def returns(self, lambda_: float, columns: int | None = None) -> Floats:
        """[moves, columns], for the first few columns or for all."""
        values, done = np.stack(self.values)[..., :columns], np.stack(self.done)
        final_targets = np.zeros_like(values[:-1])
        final_targets[done] = np.concatenate(self.endings)[:, :columns]
        return np.concatenate(lambda_returns(values, np.stack(self.movers), done, final_targets, lambda_))


def reward(values: Floats, config: Config) -> Floats:
    """The mix of the win and the margin that the run plays for."""
    mixed: Floats = config.win_weight * values[:, WIN] + (1 - config.win_weight) * values[:, MARGIN]
    return mixed


def value_loss(values: Tensor, targets: Tensor, config: Config) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss, and its parts by name."""
    errors = (values - targets).square().mean(0)
    auxiliary = errors[AUXILIARY:].sum() / max(len(errors) - AUXILIARY, 1)
    main = errors[MARGIN] + _WIN_VALUE_WEIGHT * errors[WIN]
    total = config.forecast_weight * main + config.details_weight * auxiliary
    return total, {"loss/win": errors[WIN], "loss/margin": errors[MARGIN], "loss/details": auxiliary}
