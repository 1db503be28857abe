"""The options of Noise and Spiral."""

from dataclasses import dataclass

from chaoszoo import checks
from chaoszoo.envs.noise_and_spiral.boards import board_to_text, read_board
from chaoszoo.envs.noise_and_spiral.pieces import check_pieces
from chaoszoo.errors import InputError

COLOURS = ("noise", "spiral")
MAX_KOMI = 1000
MAX_MOVES = 1_000_000


@dataclass(frozen=True)
class Options:
    """`hexes` and `max_moves` stay None if not given, so that their defaults follow a change of board."""

    board: str = "hex37"
    setup: str = "fixed"
    hexes: int | None = None
    pieces: str | tuple[str, ...] = "four"
    matching: str = "pathways"
    ko: bool = True
    chaos_on_vacant: bool = False
    concede: bool = False
    komi: float = 0.0
    max_moves: int | None = None
    player_0_colour: str = "noise"
    reward: str = "win"

    def __post_init__(self) -> None:
        canvas = read_board(self.board)
        checked = vars(self)
        checked.update(
            board=board_to_text(canvas),
            setup=checks.choice("setup", self.setup, ("fixed", "build", "random")),
            pieces=check_pieces(self.pieces),
            matching=checks.choice("matching", self.matching, ("pathways", "edges")),
            ko=checks.flag("ko", self.ko),
            chaos_on_vacant=checks.flag("chaos_on_vacant", self.chaos_on_vacant),
            concede=checks.flag("concede", self.concede),
            komi=checks.number("komi", self.komi, -MAX_KOMI, MAX_KOMI),
            player_0_colour=checks.choice("player_0_colour", self.player_0_colour, COLOURS),
            reward=checks.choice("reward", self.reward, ("win", "score")),
        )
        if self.komi % 0.5:
            raise InputError(f"komi must be a multiple of 0.5, not {self.komi}.")
        if self.max_moves is not None:
            checked["max_moves"] = checks.integer("max_moves", self.max_moves, 2, MAX_MOVES)
        if self.hexes is not None:
            if self.setup == "fixed":
                raise InputError("hexes has no meaning on a fixed board. Set setup to 'build' or 'random'.")
            checked["hexes"] = checks.integer("hexes", self.hexes, 2, int(canvas.sum()))
