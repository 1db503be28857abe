"""The grid, its 32 lines, and the records that the kernels work on.

Sets of squares and sets of lines are integers, with a bit for each.
"""

import numpy as np
from numpy.typing import NDArray

from chaoszoo.envs.kernels.header import HEADER_FIELDS
from chaoszoo.envs.kernels.intrinsics import record_reader
from chaoszoo.envs.order_and_chaos.options import Options

SIZE = 6
SQUARES = SIZE * SIZE
ALL_SQUARES = (1 << SQUARES) - 1
X, O = 0, 1  # noqa: E741
SYMBOLS = "XO"


def _square(row: int, col: int) -> list[int]:
    return [row * SIZE + col] if 0 <= row < SIZE and 0 <= col < SIZE else []


_RUNS = [
    (row, col, down, across)
    for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
    for row in range(SIZE)
    for col in range(SIZE)
    if _square(row + 4 * down, col + 4 * across)
]
LINES = tuple(tuple((r + step * dr) * SIZE + c + step * dc for step in range(5)) for r, c, dr, dc in _RUNS)
# The square that would make each line a six. The four short diagonals have none.
SIXTHS = tuple(_square(r - dr, c - dc) + _square(r + 5 * dr, c + 5 * dc) for r, c, dr, dc in _RUNS)
ALL_LINES = (1 << len(LINES)) - 1

LINE_SQUARES = np.array([sum(1 << square for square in line) for line in LINES], np.int64)
LINES_THROUGH = np.array(
    [sum(1 << n for n, line in enumerate(LINES) if square in line) for square in range(SQUARES)], np.int64
)

RULES = np.dtype(
    [
        ("num_actions", np.int64),
        ("rounds", np.int64),
        ("pays_score", np.bool_),
        ("overrun_by", np.int64, (SQUARES,)),  # the lines that a mark here closes to its own symbol
    ],
    align=True,
)
STATE = np.dtype(
    [
        *HEADER_FIELDS,  # `stage` is the round, and so also the player who is Order
        ("marks", np.int64, (2,)),  # the squares of each symbol
        ("open_lines", np.int64, (2,)),  # the lines in which each symbol could still make a five
        ("filled", np.int64, (3,)),  # how many marks each line has: the ones, twos and fours of the count
    ],
    align=True,
)
read_rules = record_reader(RULES)
read_state = record_reader(STATE)


def make_tables(options: Options) -> NDArray[np.uint8]:
    rules = np.zeros(1, RULES)
    rules["num_actions"] = 2 * SQUARES
    rules["rounds"] = options.rounds
    rules["pays_score"] = options.reward == "score"
    if not options.six_wins:
        for line, sixths in enumerate(SIXTHS):
            rules["overrun_by"][0, sixths] |= 1 << line
    return rules.view(np.uint8).reshape(1, -1)
