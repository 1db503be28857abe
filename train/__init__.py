"""PPO self-play."""

from typing import TYPE_CHECKING

from chaoszoo.errors import TrainingError
from chaoszoo.lazy import lazy_names

if TYPE_CHECKING:
    from chaoszoo.train.returns import lambda_returns
    from chaoszoo.train.runs.run import resume, train
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "lambda_returns": "chaoszoo.train.returns",
            "resume": "chaoszoo.train.runs.run",
            "train": "chaoszoo.train.runs.run",
        },
    )

__all__ = ["TrainingError", "lambda_returns", "resume", "train"]
