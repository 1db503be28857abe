"""What agents that try moves share: a state to try them on, a fair choice among equals, and what not to try."""

from chaoszoo.envs.game import Game
from chaoszoo.envs.kernels.compiling import inline
from chaoszoo.envs.kernels.dice import below
from chaoszoo.envs.kernels.header import NO_ACTION
from chaoszoo.envs.kernels.intrinsics import Array, Pointer, row

_TIE_BREAKS = 1 << 24
WORST_RANK = -(1 << 62)


@inline
def copy_state(targets: Array, to: int, sources: Array, index: int) -> None:
    target, source = row(targets, to), row(sources, index)
    for byte in range(sources.shape[1]):
        target[byte] = source[byte]


@inline
def rank(value: int, dice: Pointer) -> int:
    """A number that orders moves by their value, and equal ones at random."""
    return value * _TIE_BREAKS + below(dice, _TIE_BREAKS)


def concession(game: Game) -> int:
    """The action that concedes, which no search needs to try, or `NO_ACTION` if the game has none."""
    return game.action("concede") if "concede" in game.reasons.values() else NO_ACTION
