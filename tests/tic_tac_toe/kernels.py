"""The rules, as `GameKernels`. A set of squares is an integer, with a bit for each."""

import numpy as np

from chaoszoo.envs.kernels.compiling import inline
from chaoszoo.envs.kernels.header import (
    FIRST_REASON,
    FIRST_REFUSAL,
    HEADER_FIELDS,
    LEGAL,
    NOBODY,
    ONGOING,
    begin,
    finish,
)
from chaoszoo.envs.kernels.intrinsics import record_reader
from chaoszoo.envs.kernels.rng import any_bit

RULES = np.dtype([("num_actions", np.int64)])
STATE = np.dtype([*HEADER_FIELDS, ("marks", np.int64, (2,))], align=True)
read_rules, read_state = record_reader(RULES), record_reader(STATE)

LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o124, 0o421)
THREE, FULL = FIRST_REASON, FIRST_REASON + 1
MARKED = FIRST_REFUSAL


@inline
def blanks(state):
    return 0o777 & ~(state.marks[0] | state.marks[1])


@inline
def start(rules, state):
    begin(state)
    state.marks[0] = state.marks[1] = 0


@inline
def refusal(rules, state, action):
    return LEGAL if blanks(state) >> action & 1 else MARKED


@inline
def play(rules, state, action):
    mover = state.player
    state.marks[mover] |= 1 << action
    state.last_action, state.ply, state.player = action, state.ply + 1, 1 - mover
    for line in LINES:
        if state.marks[mover] & line == line:
            state.scores[mover] = 1
            finish(state, mover, THREE, True)
    if state.reason == ONGOING and not blanks(state):
        finish(state, NOBODY, FULL, True)


@inline
def tally(rules, state):
    """The one point is given as the game ends."""


@inline
def write_observation(rules, state, observer, planes):
    for square in range(9):
        planes[2 * square] = state.marks[observer] >> square & 1
        planes[2 * square + 1] = state.marks[1 - observer] >> square & 1


@inline
def write_mask(rules, state, mask):
    for square in range(9):
        mask[square] = blanks(state) >> square & 1


@inline
def opening_move(rules, state, rng):
    return any_bit(rng, blanks(state))


@inline
def playout(rules, state, rng):
    while state.reason == ONGOING:
        play(rules, state, opening_move(rules, state, rng))
