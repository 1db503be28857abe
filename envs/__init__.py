"""Both games: their rules, and the PettingZoo, Gymnasium and batch fronts."""

from typing import TYPE_CHECKING

from chaoszoo.envs.errors import IllegalMoveError, IllegalMoveWarning, InputError
from chaoszoo.envs.lazy import lazy_names
from chaoszoo.envs.registry import make_game

if TYPE_CHECKING:
    from chaoszoo.envs import noise_and_spiral_v0, order_and_chaos_v0
    from chaoszoo.envs.fronts.batch import Batch, Step, make_batch
    from chaoszoo.envs.game import Game, Result
    from chaoszoo.envs.position import Position
    from chaoszoo.envs.positions import Positions
    from chaoszoo.envs.symmetries import Symmetries
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "Batch": "chaoszoo.envs.fronts.batch",
            "Game": "chaoszoo.envs.game",
            "Position": "chaoszoo.envs.position",
            "Positions": "chaoszoo.envs.positions",
            "Result": "chaoszoo.envs.game",
            "Step": "chaoszoo.envs.fronts.batch",
            "Symmetries": "chaoszoo.envs.symmetries",
            "make_batch": "chaoszoo.envs.fronts.batch",
            "noise_and_spiral_v0": "chaoszoo.envs.noise_and_spiral_v0",
            "order_and_chaos_v0": "chaoszoo.envs.order_and_chaos_v0",
        },
    )

__all__ = [
    "Batch",
    "Game",
    "IllegalMoveError",
    "IllegalMoveWarning",
    "InputError",
    "Position",
    "Positions",
    "Result",
    "Step",
    "Symmetries",
    "make_batch",
    "make_game",
    "noise_and_spiral_v0",
    "order_and_chaos_v0",
]
