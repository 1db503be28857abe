"""The games that there are, and what each provides. docs/contributing.md says how to add one."""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from chaoszoo import checks
from chaoszoo.errors import InputError
from chaoszoo.lazy import Lazy

if TYPE_CHECKING:
    from chaoszoo.agents.baselines import Heuristic, Solver
    from chaoszoo.agents.networks.graph import GraphNetwork
    from chaoszoo.envs.game import Game
    from chaoszoo.envs.positions import Actions, Positions


@dataclass(frozen=True)
class GameEntry:
    """All that the library knows of a game before it loads it. What a game lacks is left out."""

    name: str  # as the `Game` gives it
    gymnasium_id: str
    game: "Lazy[type[Game]]"
    aec_env: Lazy[Callable[..., Any]] | None = None  # what PettingZoo's registry calls
    heuristic: "Lazy[Heuristic] | None" = None
    solver: "Lazy[Solver] | None" = None
    network: "Lazy[type[GraphNetwork]] | None" = None  # its graph network
    weights: Path | None = None  # the checkpoint of `pretrained`
    recipe: Path | None = None  # the defaults for training
    page: Path | None = None  # its folder for the browser board, with index.js and style.css
    earlier_weights: tuple[Path, ...] = ()  # those of `pretrained:1` and on, before the newest
    mirror: "Lazy[Callable[[Positions], Actions]] | None" = None  # the moves of `mirror`, where they are legal


GAMES: dict[str, GameEntry] = {}


def register_game(entry: GameEntry) -> None:
    """Make a game known to chaoszoo, Gymnasium and PettingZoo, without loading it."""
    if GAMES.get(entry.name) == entry:
        return
    if entry.name in GAMES or not (entry.name.isidentifier() and entry.name.islower()):
        raise InputError(
            f"a new game can't be called {checks.quoted(entry.name)}. Give it a lower_case name of its own."
        )
    GAMES[entry.name] = entry
    if entry.aec_env and hasattr(pettingzoo, "register"):  # older releases have no registry
        pettingzoo.register("aec", f"chaoszoo/{entry.name}-v0", entry_point=entry.aec_env.target)
    gymnasium.register(
        entry.gymnasium_id,
        entry_point="chaoszoo.agents.gymnasium_ids:make_env",
        vector_entry_point="chaoszoo.agents.gymnasium_ids:make_vector_env",
        kwargs={"game": entry.name},
        # The adapters check their own calls, and any wrapper would hide `action_masks`.
        order_enforce=False,
        disable_env_checker=True,
    )


def game_entry(name: object) -> GameEntry:
    return GAMES[checks.choice("game", name, GAMES)]


def make_game(name: str, /, **options: Any) -> "Game":
    """A game by name, with its options checked."""
    return game_entry(name).game.load()(**options)


def _folder(package: str) -> Path:
    """Where a subpackage lies, found without importing it."""
    spec = importlib.util.find_spec(f"chaoszoo.{package}")
    assert spec and spec.origin
    return Path(spec.origin).parent


register_game(
    GameEntry(
        "order_and_chaos",
        "chaoszoo/OrderAndChaos-v0",
        game=Lazy("chaoszoo.envs.order_and_chaos.game:OrderAndChaos"),
        aec_env=Lazy("chaoszoo.envs.order_and_chaos_v0:env"),
        heuristic=Lazy("chaoszoo.agents.order_and_chaos.heuristic:choose_all"),
        solver=Lazy("chaoszoo.agents.order_and_chaos.solver"),
        network=Lazy("chaoszoo.agents.order_and_chaos.network:OrderAndChaosNetwork"),
        weights=_folder("agents") / "weights/order_and_chaos_2.safetensors",
        earlier_weights=(_folder("agents") / "weights/order_and_chaos_1.safetensors",),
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
        network=Lazy("chaoszoo.agents.noise_and_spiral.network:NoiseAndSpiralNetwork"),
        weights=_folder("agents") / "weights/noise_and_spiral_2.safetensors",
        earlier_weights=(_folder("agents") / "weights/noise_and_spiral_1.safetensors",),
        recipe=_folder("configs") / "noise_and_spiral.toml",
        page=_folder("web") / "static/games/noise_and_spiral",
        mirror=Lazy("chaoszoo.agents.noise_and_spiral.mirror:mirrored"),
    )
)
