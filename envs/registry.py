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
    """Tell PettingZoo and Gymnasium of every game, without loading any."""
    import gymnasium
    import pettingzoo

    for name, class_name in GAMES.items():
        if hasattr(pettingzoo, "register"):  # older releases have no registry
            pettingzoo.register("aec", f"chaoszoo/{name}-v0", entry_point=f"chaoszoo.envs.{name}_v0:env")
        gymnasium.register(
            f"chaoszoo/{class_name}-v0",
            entry_point="chaoszoo.agents.gymnasium_ids:make_env",
            vector_entry_point="chaoszoo.agents.gymnasium_ids:make_vector_env",
            kwargs={"game": name},
            # The fronts check their own calls, and any wrapper would hide `action_masks`.
            order_enforce=False,
            disable_env_checker=True,
        )
