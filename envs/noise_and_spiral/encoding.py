"""Observations and masks. A place's 24 planes are written as three words: piece, tactics, whole game."""

import numpy as np

from chaoszoo.envs.game import Plane
from chaoszoo.envs.kernels.compiling import inline, inner
from chaoszoo.envs.kernels.header import ONGOING
from chaoszoo.envs.kernels.intrinsics import LANES, Pointer, Record, one_if, scratch, spread_bit, store_word, widen
from chaoszoo.envs.noise_and_spiral.groups import list_places
from chaoszoo.envs.noise_and_spiral.layout import ALL_SIDES, BUILDING, MAX_CELLS, OUTSIDE, SIDES, UNLAID, VACANT
from chaoszoo.envs.noise_and_spiral.legality import may_cover, may_lay, noted_at_stake, placeable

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
_OWNER_WORDS = np.zeros((2, 2, OUTSIDE + 1), np.int64)  # by stage, observer and owner
_OWNER_WORDS[:, :, :2] = [[1 << _MINE, 1 << _THEIRS], [1 << _THEIRS, 1 << _MINE]]
_OWNER_WORDS[:, :, VACANT] = 1 << _VACANT
_OWNER_WORDS[BUILDING, :, UNLAID] = 1 << _UNLAID  # later, places that were never laid are like any others outside
# Look-ups are quicker here than comparisons.
_CAPPED = np.minimum(np.arange(SIDES * MAX_CELLS), MOST_LIBERTIES).astype(np.uint8)
_LAST_WORDS = np.outer([1 << _MY_LAST, 1 << _THEIR_LAST], np.arange(ALL_SIDES + 1) > 0).astype(np.int64)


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
    stage, me, them = state.stage & 1, observer & 1, ~observer & 1
    for place in range(rules.places):
        cell = state.cells[place]
        group = state.cells[cell.group]  # for a hex with no piece, the cell at `nowhere`, which has no liberty
        tactics = (
            _OWNER_WORDS[stage, me, np.uint8(cell.owner)]
            | _CAPPED[np.uint16(group.liberties)] << _LIBERTIES
            | one_if(group.last_liberty != nowhere) << _ATARI
            | _LAST_WORDS[0, cell.ataris[me]]
            | _LAST_WORDS[1, cell.ataris[them]]
        )
        store_word(planes, _DEPTH * place, _PIECE_WORDS[cell.paths])
        store_word(planes, _DEPTH * place + 8, tactics)
        store_word(planes, _DEPTH * place + 16, whole_game)
    if state.ko != nowhere:
        planes[_DEPTH * state.ko + _KO_PLANE] = 1


@inline
def _write_placements(rules: Record, state: Record, mask: Pointer) -> None:
    """The actions that put a piece on a vacant hex. Going through bytes lets one store write many."""
    places, pieces = rules.places, rules.orientations + 1
    vacant, legal = scratch(np.uint16, MAX_CELLS), scratch(np.int64, MAX_CELLS)
    count = list_places(rules, state, widen(VACANT), vacant)
    for index in range(count):
        place = widen(vacant[index])
        legal[index] = placeable(rules, state, place, noted_at_stake(state.cells[place]))
    eight_pieces = scratch(np.uint8, MAX_CELLS)
    for place in range(places):
        eight_pieces[place] = 0
    for first in range(0, pieces, 8):
        for index in range(count):
            eight_pieces[vacant[index]] = legal[index] >> first
        for piece in range(first, min(first + 8, pieces)):
            _spread(mask, piece * places, eight_pieces, places, piece - first)


@inline
def _spread(mask: Pointer, offset: int, source: Pointer, length: int, bit: int) -> None:
    if length < LANES:
        for index in range(length):
            mask[offset + index] = source[index] >> bit & 1
        return
    start = 0
    while start < length - LANES:
        spread_bit(mask, offset + start, source, start, bit)
        start += LANES
    spread_bit(mask, offset + length - LANES, source, length - LANES, bit)


@inner
def write_mask(rules: Record, state: Record, mask: Pointer) -> None:
    places, pass_action = rules.places, rules.pass_action
    if state.stage == BUILDING:
        for action in range(pass_action + 2):
            mask[action] = 0
        for place in range(places):
            mask[pass_action + 2 + place] = may_lay(state, place)
        return
    _write_placements(rules, state, mask)
    if state.has_chaos[state.player]:
        targets = scratch(np.uint16, MAX_CELLS)
        for index in range(list_places(rules, state, 1 - state.player, targets)):
            mask[pass_action - places + targets[index]] = may_cover(rules, state, widen(targets[index]))
    mask[pass_action], mask[pass_action + 1] = 1, rules.concede
    for action in range(pass_action + 2, rules.num_actions):
        mask[action] = 0
