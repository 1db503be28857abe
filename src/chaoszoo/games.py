"""The shipped games, with what each layer provides for them. `import chaoszoo` registers them, and loads none."""

import importlib.util
from pathlib import Path

import gymnasium

from chaoszoo import checks
from chaoszoo.envs.registry import REGISTRATION_HOOKS, GameEntry, register_game
from chaoszoo.errors import InputError
from chaoszoo.lazy import Lazy

# Training reads `recipe`, the browser board reads `page`, and agents/provided.py reads the others.
_EXTRAS = ("heuristic", "solver", "network", "weights", "mirror", "recipe", "page")


def _check_extras(entry: GameEntry) -> None:
    checks.known_keys("field of a GameEntry", entry.extras, _EXTRAS)
    if not isinstance(entry.extras.get("weights", ()), list | tuple):
        raise InputError("a game's weights are a list of checkpoints, with that of pretrained:1 first.")


def _register_with_gymnasium(entry: GameEntry) -> None:
    gymnasium.register(
        entry.gymnasium_id,
        entry_point="chaoszoo.agents.gymnasium_ids:make_env",
        vector_entry_point="chaoszoo.agents.gymnasium_ids:make_vector_env",
        kwargs={"game": entry.name},
        # The adapters check their own calls, and any wrapper would hide `action_masks`.
        order_enforce=False,
        disable_env_checker=True,
    )


def _folder(package: str) -> Path:
    """Find a subpackage's folder without importing it."""
    spec = importlib.util.find_spec(f"chaoszoo.{package}")
    assert spec and spec.origin
    return Path(spec.origin).parent


REGISTRATION_HOOKS.extend([_check_extras, _register_with_gymnasium])
register_game(
    GameEntry(
        "order_and_chaos",
        "chaoszoo/OrderAndChaos-v0",
        game=Lazy("chaoszoo.envs.order_and_chaos.game:OrderAndChaos"),
        aec_env=Lazy("chaoszoo.envs.order_and_chaos_v0:env"),
        heuristic=Lazy("chaoszoo.agents.order_and_chaos.heuristic:choose_all"),
        solver=Lazy("chaoszoo.agents.order_and_chaos.solver"),
        network=Lazy("chaoszoo.agents.order_and_chaos.network:OrderAndChaosNetwork"),
        weights=[_folder("agents") / f"weights/order_and_chaos_{version}.safetensors" for version in (1, 2, 3)],
        recipe=_folder("configs") / "order_and_chaos.toml",
        page=_folder("web") / "static/games/order_and_chaos",
    )
)
register_game(
    GameEntry(
        "noise_and_spiral",
        "chaoszoo/NoiseAndSpiral-v0",
        game=Lazy("chaoszoo.envs.noise_and_spiral.game:NoiseAndSpiral"),
        aec_env=Lazy("chaoszoo.envs.noise_and_spiral_v0:env"),
        heuristic=Lazy("chaoszoo.agents.noise_and_spiral.heuristic:choose_all"),
        mirror=Lazy("chaoszoo.agents.noise_and_spiral.mirror:mirrored"),
        network=Lazy("chaoszoo.agents.noise_and_spiral.network:NoiseAndSpiralNetwork"),
        weights=[_folder("agents") / f"weights/noise_and_spiral_{version}.safetensors" for version in (1, 2, 3)],
        recipe=_folder("configs") / "noise_and_spiral.toml",
        page=_folder("web") / "static/games/noise_and_spiral",
    )
)
