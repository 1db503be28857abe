"""A position of Noise and Spiral in plain values, for people, pictures and pages."""

from dataclasses import dataclass

from chaoszoo.envs.game import Result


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
