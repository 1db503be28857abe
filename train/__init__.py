"""PPO self-play."""

from typing import TYPE_CHECKING

from chaoszoo.envs.lazy import lazy_names
from chaoszoo.train.errors import TrainingError

if TYPE_CHECKING:
    from chaoszoo.train.returns import lambda_returns
    from chaoszoo.train.run import resume, train
else:
    __getattr__ = lazy_names(
        __name__,
        {"lambda_returns": "chaoszoo.train.returns", "resume": "chaoszoo.train.run", "train": "chaoszoo.train.run"},
    )

__all__ = ["TrainingError", "lambda_returns", "resume", "train"]
