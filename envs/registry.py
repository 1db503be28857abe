"""The games that there are. A new game is a folder beside this file, and a line here."""

import importlib
from typing import TYPE_CHECKING, Any

from chaoszoo.envs import checks

if TYPE_CHECKING:
    from chaoszoo.envs.game import Game

# A game's folder, and its class in that folder's `game.py`, which also gives its Gymnasium id.
GAMES = {
    "order_and_chaos": "OrderAndChaos",
    "noise_and_spiral": "NoiseAndSpiral",
}


def make_game(name: str, /, **options: Any) -> "Game":
    """A game by name, with its options checked."""
    name = checks.choice("game", name, GAMES)
    game: Game = getattr(importlib.import_module(f"chaoszoo.envs.{name}.game"), GAMES[name])(**options)
    return game


def register_ids() -> None:
    """Tell PettingZoo of every game, without loading any."""
    import pettingzoo

    for name in GAMES:
        if hasattr(pettingzoo, "register"):  # older releases have no registry
            pettingzoo.register("aec", f"chaoszoo/{name}-v0", entry_point=f"chaoszoo.envs.{name}_v0:env")
