"""Boards and pieces of Noise and Spiral. A hex is (row, col), and a shape is six characters, side 0 first."""

STEPS = [(0, 1), (1, 0), (1, -1), (0, -1), (-1, 0), (-1, 1)]  # E, SE, SW, W, NW, NE
PIECE_SETS = {
    "four": ["111100", "111010", "110110"],
    "three": ["111000", "110100", "110010", "101010"],
    "six": ["111111"],
}


def neighbours(at):
    """By side."""
    return [(at[0] + down, at[1] + across) for down, across in STEPS]


def opposite(side):
    return (side + 3) % 6


def read_board(board):
    if board.startswith("hex"):
        side = next(n for n in range(2, 11) if board == f"hex{3 * n * (n - 1) + 1}")
        span = range(2 * side - 1)
        return {(row, col) for row in span for col in span if side - 1 <= row + col <= 3 * (side - 1)}
    lines = board.lower().split("\n")
    marks = [(row, x - row) for row, line in enumerate(lines) for x, mark in enumerate(line) if mark == "o"]
    top, left = min(row for row, _ in marks), min(x for _, x in marks)
    return {(row - top, (x - left) // 2) for row, x in marks}


def orientations(pieces):
    shapes = PIECE_SETS[pieces] if isinstance(pieces, str) else pieces
    turned = {shape[turn:] + shape[:turn] for shape in shapes for turn in range(6)}
    return sorted(turned, key=lambda shape: sum(2**side for side in range(6) if shape[side] == "1"))


def region(start, joined):
    """All that can be reached from `start`, where `joined(hex)` lists the next steps."""
    found = [start]
    for at in found:
        found += [beside for beside in joined(at) if beside not in found]
    return set(found)
