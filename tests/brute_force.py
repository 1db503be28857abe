"""Minimax over every way to fill a board's blanks, with no pruning and none of the library's code."""

import numpy as np
from reference.order_and_chaos import LINES, SQUARES


class BruteForce:
    """The value of a board of Order and Chaos, and of every board that can follow it."""

    def __init__(self, board, six_wins=True):
        self.board = board
        self.blanks = [square for square, mark in enumerate(board) if mark == "."]
        self.strides = 3 ** np.arange(len(self.blanks))
        numbers = np.arange(3 ** len(self.blanks))
        digits = [(numbers // stride % 3).astype(np.int8) for stride in self.strides]
        cells = {place: np.int8(".XO".index(mark)) for place, mark in zip(SQUARES, board, strict=True)}
        cells.update({SQUARES[square]: digit for square, digit in zip(self.blanks, digits, strict=True)})

        five, still_open = np.zeros(len(numbers), bool), np.zeros(len(numbers), bool)
        for line, beyond in LINES:
            for symbol in (1, 2):
                is_open = is_full = np.True_
                for place in line:
                    is_open, is_full = is_open & (cells[place] != 3 - symbol), is_full & (cells[place] == symbol)
                for place in [] if six_wins else beyond:
                    is_open = is_open & (cells.get(place, 0) != symbol)
                still_open |= is_open
                five |= is_open & is_full

        self.empty = sum((digit == 0).astype(int) for digit in digits)
        self.over = five | ~still_open
        self.values = np.where(five, self.empty, -np.maximum(self.empty, 1))
        for empty in range(1, len(self.blanks) + 1):
            live = np.flatnonzero((self.empty == empty) & ~self.over)
            sign, best = (-1 if empty % 2 else 1), np.full(len(live), -99)
            for digit, stride in zip(digits, self.strides, strict=True):
                free = digit[live] == 0
                for symbol in (1, 2):
                    best[free] = np.maximum(best[free], sign * self.values[live[free] + symbol * stride])
            self.values[live] = sign * best

    def board_of(self, number):
        marks = list(self.board)
        for square, stride in zip(self.blanks, self.strides, strict=True):
            marks[square] = ".XO"[number // stride % 3]
        return "".join(marks)

    def action_values(self, number=0):
        return {
            36 * symbol + square: int(self.values[number + (symbol + 1) * stride])
            for symbol in (0, 1)
            for square, stride in zip(self.blanks, self.strides, strict=True)
            if number // stride % 3 == 0
        }


def contested_board(rng, blanks, six_wins):
    """Random marks, changed until several lines are open, of both symbols, with none near to a five."""
    wanted, least_lacking = rng.integers(2, blanks), rng.integers(2, 4)

    def fitness(marks):
        board, found = dict(zip(SQUARES, marks, strict=True)), []
        for line, beyond in LINES:
            held = [board[place] for place in line]
            symbol = "X" if "X" in held else "O"
            if held.count(symbol) + held.count(".") == 5 and (six_wins or symbol not in map(board.get, beyond)):
                found.append((symbol, held.count(".")))
        too_near = sum(max(least_lacking - lacking, 0) for _, lacking in found)
        return len(dict(found)) - abs(len(found) - wanted) - 3 * too_near

    marks = list(rng.permutation([*"." * blanks, *rng.choice(["X", "O"], 36 - blanks)]))
    best = fitness(marks)
    for _ in range(150):
        changed, (first, second) = marks.copy(), rng.integers(36, size=2)
        changed[first], changed[second] = marks[second], marks[first].translate(str.maketrans("XO", "OX"))
        if (score := fitness(changed)) >= best:
            marks, best = changed, score
    return "".join(marks)
