"""Order and Chaos for PettingZoo. The options are in docs/order_and_chaos.md."""

from typing import Any

from chaoszoo.envs.adapters.aec import BoardGameEnv
from chaoszoo.envs.registry import make_game

__all__ = ["env", "raw_env"]


def env(render_mode: str | None = None, **options: Any) -> BoardGameEnv:
    """An environment in which a masked-out action forfeits the game."""
    return BoardGameEnv(make_game("order_and_chaos", **options), render_mode, forfeit=True)


def raw_env(render_mode: str | None = None, **options: Any) -> BoardGameEnv:
    """An environment in which a masked-out action raises and changes nothing."""
    return BoardGameEnv(make_game("order_and_chaos", **options), render_mode)
