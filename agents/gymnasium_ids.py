"""The entry points of the Gymnasium ids. They are here, above the fronts, since an opponent is an agent."""

from typing import Any

from gymnasium.vector import AutoresetMode

from chaoszoo.agents.specs import make_agent
from chaoszoo.envs.fronts.opponent import Seating
from chaoszoo.envs.fronts.single import SingleSeatEnv
from chaoszoo.envs.fronts.vector import SingleSeatVectorEnv
from chaoszoo.envs.registry import make_game


def make_env(
    game: str, opponent: Any = "random", seat: int | str = "random", render_mode: str | None = None, **options: Any
) -> SingleSeatEnv:
    """What `gymnasium.make` calls. Other keywords are the game's options."""
    return SingleSeatEnv(Seating(make_game(game, **options), opponent, seat, make_agent), render_mode)


def make_vector_env(
    game: str,
    num_envs: int,
    opponent: Any = "random",
    seat: int | str = "random",
    autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
    render_mode: str | None = None,
    **options: Any,
) -> SingleSeatVectorEnv:
    """What `gymnasium.make_vec` calls."""
    seating = Seating(make_game(game, **options), opponent, seat, make_agent)
    return SingleSeatVectorEnv(seating, num_envs, autoreset_mode, render_mode)
