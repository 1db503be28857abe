"""Noise and Spiral for PettingZoo. The options are in docs/noise_and_spiral.md."""

from typing import Any

from chaoszoo.envs.adapters.aec import BoardGameEnv
from chaoszoo.envs.registry import make_game

__all__ = ["env", "raw_env"]


def env(render_mode: str | None = None, **options: Any) -> BoardGameEnv:
    """An environment in which a masked-out action forfeits the game."""
    return BoardGameEnv(make_game("noise_and_spiral", **options), render_mode, forfeit=True)


def raw_env(render_mode: str | None = None, **options: Any) -> BoardGameEnv:
    """An environment in which a masked-out action raises and changes nothing."""
    return BoardGameEnv(make_game("noise_and_spiral", **options), render_mode)
