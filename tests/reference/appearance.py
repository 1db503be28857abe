"""What a reference game should look like from outside: its observation planes by name, and its view's fields."""

from reference.noise_and_spiral import NoiseAndSpiral, group, owners
from reference.order_and_chaos import SQUARES


def planes(game, observer):
    """In order. Each is a set of the places that hold 1, a dict of values by place, or one value for all places."""
    return (_hex_planes if isinstance(game, NoiseAndSpiral) else _square_planes)(game, observer)


def view(game):
    return (_hex_view if isinstance(game, NoiseAndSpiral) else _square_view)(game)


def _square_planes(game, observer):
    def marked(symbol):
        return {square for square, mark in game.board.items() if mark == symbol}

    def makes_five(symbol):
        gaps = [set(five) - game.board.keys() for five in game.open_lines(symbol)]
        return {square for gap in gaps if len(gap) == 1 for square in gap}

    return {
        "x": marked("X"),
        "o": marked("O"),
        "x_makes_five": makes_five("X"),
        "o_makes_five": makes_five("O"),
        "i_am_order": observer == game.order,
        "my_turn": observer == game.player and not game.result,
        "second_round": game.round == 2,
        "my_lead": game.points[observer] - game.points[1 - observer],
    }


def _square_view(game):
    def numbered(lines):
        return {frozenset(6 * row + col for row, col in five) for five in lines}

    return {
        "board": "".join(game.board.get(square, ".") for square in SQUARES),
        "round": game.round,
        "rounds": game.rounds,
        "order": game.order,
        "scores": game.scores(),
        "last_square": SQUARES.index(list(game.board)[-1]) if game.board else None,
        "open_lines": {symbol: numbered(game.open_lines(symbol)) for symbol in "XO"},
        "fives": numbered(game.fives()),
        "result": game.result,
    }


def _ko(game):
    """The vacant hex on which the ko rule bars the mover."""
    emptied = (game.owners_before_last_move or {}).keys() - game.pieces.keys()
    return {at for at in emptied if game.ko and owners(game.placed("111111", at)) == game.owners_before_last_move}


def _hex_planes(game, observer):
    pieces = game.pieces
    liberties = {}
    for start in pieces:
        if start not in liberties:
            members = group(pieces, start)
            liberties |= dict.fromkeys(members, game.liberties(pieces, members))
    in_atari = {at for at in pieces if len(set(liberties[at])) == 1}
    mine = {at for at in pieces if pieces[at].owner == observer}
    left = min(12_799, game.size - len(game.board) if game.building else game.max_moves - game.moves_made)
    sides = ["e", "se", "sw", "w", "nw", "ne"]
    return {
        **{f"path_{name}": {at for at in pieces if pieces[at].shape[side] == "1"} for side, name in enumerate(sides)},
        "chaos_piece": {at for at in pieces if pieces[at].chaos},
        "ko": _ko(game),
        "mine": mine,
        "theirs": pieces.keys() - mine,
        "vacant": game.board - pieces.keys(),
        "unlaid": game.area - game.board if game.building else set(),
        "liberties": {at: min(8, len(liberties[at])) for at in pieces},
        "in_atari": in_atari,
        "my_last_liberty": {liberties[at][0] for at in in_atari & mine},
        "their_last_liberty": {liberties[at][0] for at in in_atari - mine},
        "my_turn": observer == game.player and not game.result,
        "building": game.building,
        "my_chaos_in_hand": game.has_chaos[observer],
        "their_chaos_in_hand": game.has_chaos[1 - observer],
        "passed": game.passes > 0,
        "moves_left_hundreds": left // 100,
        "moves_left_units": left % 100,
        "my_komi_halves": max(-127, min(127, 2 * (-game.komi if observer else game.komi))),
    }


def _hex_view(game):
    def number(at):
        return at[0] * game.width + at[1]

    return {
        "canvas": (game.height, game.width),
        "hexes": sorted(map(number, game.board)),
        "unlaid": sorted(map(number, game.area - game.board)) if game.building else [],
        "pieces": {number(at): piece._asdict() for at, piece in game.pieces.items()},
        "territory": {number(at): holder for at, holder in game.territory().items()},
        "hexes_to_lay": game.size - len(game.board),
        "chaos_in_hand": tuple(game.has_chaos),
        "captured": tuple(game.captured),
        "scores": game.scores(),
        "ko": min(map(number, _ko(game)), default=None),
        "result": game.result,
    }
