"""A position of Noise and Spiral in plain values, for people, pictures and pages."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from chaoszoo.envs.game import Result, States
from chaoszoo.envs.kernels.compiling import kernel
from chaoszoo.envs.kernels.header import NO_ACTION, NOBODY
from chaoszoo.envs.kernels.intrinsics import Array, row
from chaoszoo.envs.noise_and_spiral import layout
from chaoszoo.envs.noise_and_spiral.options import COLOURS
from chaoszoo.envs.noise_and_spiral.pieces import mask_to_text
from chaoszoo.envs.noise_and_spiral.scoring import write_holders
from chaoszoo.envs.positions import Positions

if TYPE_CHECKING:
    from chaoszoo.envs.noise_and_spiral.game import NoiseAndSpiral


@dataclass(frozen=True)
class Piece:
    owner: int
    shape: str  # six characters, side 0 first, "1" for a pathway
    chaos: bool


@dataclass(frozen=True)
class View:
    """Places are numbered `row * width + col`."""

    canvas: tuple[int, int]
    hexes: list[int]  # the board, as far as it is laid
    unlaid: list[int]  # the rest of the area, while the board is being built
    pieces: dict[int, Piece]
    territory: dict[int, int]  # the vacant hexes that score, and for whom
    colours: tuple[str, str]  # of each player
    player: int  # to move
    hexes_to_lay: int
    moves_left: int
    chaos_in_hand: tuple[bool, bool]
    captured: tuple[int, int]  # by each player
    scores: tuple[float, float]  # as they stand
    ko: int | None
    last_move: str | None  # in notation
    last_place: int | None
    result: Result | None


def view(game: "NoiseAndSpiral", state: States) -> View:
    fields = state.view(game.state_layout)[0, 0]
    owners, paths = fields["cells"]["owner"][:-1].tolist(), fields["cells"]["paths"].tolist()
    building, ply, last = bool(fields["stage"] == layout.BUILDING), int(fields["ply"]), int(fields["last_action"])
    first = COLOURS.index(game.settings.player_0_colour)
    return View(
        canvas=game.canvas,
        hexes=[place for place, owner in enumerate(owners) if owner <= layout.VACANT],
        unlaid=[place for place, owner in enumerate(owners) if owner == layout.UNLAID and building],
        pieces={
            place: Piece(owner, mask_to_text(paths[place] & layout.ALL_SIDES), paths[place] > layout.ALL_SIDES)
            for place, owner in enumerate(owners)
            if owner < layout.VACANT
        },
        territory={
            place: holder
            for place, holder in enumerate(holders(game, state)[0].tolist())
            if holder != NOBODY and owners[place] == layout.VACANT
        },
        colours=(COLOURS[first], COLOURS[1 - first]),
        player=int(fields["player"]),
        hexes_to_lay=game.hexes - ply if building else 0,
        moves_left=game.max_moves - (0 if building else ply),
        chaos_in_hand=tuple(fields["has_chaos"].astype(bool).tolist()),
        captured=tuple(fields["captured"].tolist()),
        scores=tuple(Positions(game, state).scores()[0].tolist()),
        ko=int(fields["ko"]) if fields["ko"] < len(owners) else None,
        last_move=None if last == NO_ACTION else game.action_to_text(last),
        last_place=None if last == NO_ACTION else game.place_of(last),
        result=game.read_result(fields),
    )


def holders(game: "NoiseAndSpiral", states: States) -> NDArray[np.int8]:
    """[games, places]: who scores each place as things stand, or −1."""
    result = np.empty((len(states), game.area.size), np.int8)
    _write_all_holders(game.tables, states, result)
    return result


@kernel
def _write_all_holders(tables: Array, states: Array, result: Array) -> None:
    for index in range(len(states)):
        write_holders(layout.read_rules(tables, 0), layout.read_state(states, index), row(result, index))
