"""Observations and masks. A place's 24 planes are written as three words: piece, tactics, whole game."""

import numpy as np

from chaoszoo.envs.game import Plane
from chaoszoo.envs.kernels.compiling import inline, inner
from chaoszoo.envs.kernels.header import ONGOING
from chaoszoo.envs.kernels.intrinsics import Pointer, Record, scratch, store_word, widen
from chaoszoo.envs.noise_and_spiral.layout import BUILDING, MAX_CELLS, OUTSIDE, UNLAID, VACANT
from chaoszoo.envs.noise_and_spiral.legality import legal_pieces, may_lay

VERSION = 0
MOST_LIBERTIES = 8
PLANES = (
    *(Plane(f"path_{side}") for side in ("e", "se", "sw", "w", "nw", "ne")),
    Plane("chaos_piece"),
    Plane("ko"),
    Plane("mine"),
    Plane("theirs"),
    Plane("vacant"),
    Plane("unlaid"),
    Plane("liberties", 0, MOST_LIBERTIES),
    Plane("in_atari"),
    Plane("my_last_liberty"),
    Plane("their_last_liberty"),
    Plane("my_turn"),
    Plane("building"),
    Plane("my_chaos_in_hand"),
    Plane("their_chaos_in_hand"),
    Plane("passed"),
    Plane("moves_left_hundreds", 0, 127),
    Plane("moves_left_units", 0, 99),
    Plane("my_komi_halves", -127, 127),
)
_DEPTH = len(PLANES)
_KO_PLANE = PLANES.index(Plane("ko"))
# Shifts within the second word, and within the third.
_MINE, _THEIRS, _VACANT, _UNLAID, _LIBERTIES, _ATARI, _MY_LAST, _THEIR_LAST = range(0, 64, 8)
_MY_TURN, _BUILDING, _MY_CHAOS, _THEIR_CHAOS, _PASSED, _HUNDREDS, _UNITS, _KOMI = range(0, 64, 8)

_PIECE_WORDS = np.array([sum((paths >> n & 1) << 8 * n for n in range(7)) for paths in range(128)], np.int64)
_OWNER_WORDS = np.zeros((2, OUTSIDE + 1), np.int64)  # by observer and owner
_OWNER_WORDS[:, :2] = [[1 << _MINE, 1 << _THEIRS], [1 << _THEIRS, 1 << _MINE]]
_OWNER_WORDS[:, VACANT], _OWNER_WORDS[:, UNLAID] = 1 << _VACANT, 1 << _UNLAID


@inline
def _whole_game_word(rules: Record, state: Record, observer: int) -> int:
    building = state.stage == BUILDING
    left = min((rules.hexes if building else rules.max_moves) - state.ply, 12_799)
    komi = max(-127, min(127, int(2 * rules.komi) * (1 - 2 * observer)))
    return int(
        int((observer == state.player) & (state.reason == ONGOING)) << _MY_TURN
        | int(building) << _BUILDING
        | int(state.has_chaos[observer]) << _MY_CHAOS
        | int(state.has_chaos[1 - observer]) << _THEIR_CHAOS
        | int(state.passed) << _PASSED
        | left // 100 << _HUNDREDS
        | left % 100 << _UNITS
        | komi << _KOMI
    )


@inner
def write_observation(rules: Record, state: Record, observer: int, planes: Pointer) -> None:
    whole_game, nowhere = _whole_game_word(rules, state, observer), rules.nowhere
    # Once the board is built, places that were never laid are like any others outside it.
    shown = -1 if state.stage == BUILDING else ~(1 << _UNLAID)
    for place in range(rules.places):
        cell = state.cells[place]
        group = state.cells[cell.group]  # for a hex with no piece, the cell at `nowhere`, which has no liberty
        tactics = (
            _OWNER_WORDS[observer, np.uint8(cell.owner)] & shown
            | min(widen(group.liberties), MOST_LIBERTIES) << _LIBERTIES
            | int((group.last_liberty != nowhere) & (cell.owner < VACANT)) << _ATARI
            | int(cell.ataris[observer & 1] != 0) << _MY_LAST
            | int(cell.ataris[~observer & 1] != 0) << _THEIR_LAST
        )
        store_word(planes, _DEPTH * place, _PIECE_WORDS[cell.paths])
        store_word(planes, _DEPTH * place + 8, tactics)
        store_word(planes, _DEPTH * place + 16, whole_game)
    if state.ko != nowhere:
        planes[_DEPTH * state.ko + _KO_PLANE] = 1


@inner
def write_mask(rules: Record, state: Record, mask: Pointer) -> None:
    places, pass_action = rules.places, rules.pass_action
    if state.stage == BUILDING:
        for action in range(pass_action + 2):
            mask[action] = 0
        for place in range(places):
            mask[pass_action + 2 + place] = may_lay(state, place)
        return
    legal, eight_pieces = scratch(np.int64, MAX_CELLS), scratch(np.uint8, MAX_CELLS)
    for place in range(places):
        legal[place] = legal_pieces(rules, state, place)
    for piece in range(rules.orientations + 1):
        # Going through bytes lets the compiler write many places with one instruction.
        if piece % 8 == 0:
            for place in range(places):
                eight_pieces[place] = legal[place] >> piece
        bit = np.uint8(1 << piece % 8)
        for place in range(places):
            mask[piece * places + place] = np.uint8(eight_pieces[place] & bit) != 0
    mask[pass_action], mask[pass_action + 1] = 1, rules.concede
    for action in range(pass_action + 2, rules.num_actions):
        mask[action] = 0
