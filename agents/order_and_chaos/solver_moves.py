"""Which moves the solver tries, in what order, and which it can skip.

All skipping rests on one fact, which holds move for move and so also in zugzwang: opening a line, or
shortening one, never lowers the value.
"""

from chaoszoo.agents.order_and_chaos.solver_layout import FIRST_OF_TRACKS
from chaoszoo.envs.kernels.compiling import inline
from chaoszoo.envs.kernels.intrinsics import Record, count_bits, lowest_bit
from chaoszoo.envs.order_and_chaos.layout import SQUARES

_ACTION_BITS = 7
_ACTION = (1 << _ACTION_BITS) - 1
_FAVOURITE = 1 << 20


@inline
def step(tables: Record, node: Record, action: int, child: Record) -> None:
    """Make `child`, which may be `node` itself, the position after a move."""
    square = action - SQUARES * (action >= SQUARES)
    lines = node.lines
    # Once a line has its end square, the other line of its track only asks for more.
    twins = (lines & FIRST_OF_TRACKS) << 1 | lines >> 1 & FIRST_OF_TRACKS
    child.lines = lines & ~(tables.closes[action] | twins & tables.beyond[action])
    child.blanks = node.blanks ^ 1 << square
    child.count = node.count - 1
    through = tables.through[square]
    for lacking in range(4):
        child.within[lacking] = node.within[lacking] | node.within[lacking + 1] & through
    child.within[4] = node.within[4] | through


@inline
def list_moves(tables: Record, node: Record, target: int, favourite: int, at_root: bool) -> None:
    """Fill `node.moves`. Below the root, leave out those of Chaos that let Order make a five at once."""
    lines, chaos = node.lines, node.count & 1
    fours, threes = lines & node.within[1], lines & node.within[2]
    proof, untried, blanks = fours, 0, node.blanks
    while blanks:
        square = lowest_bit(blanks)
        blanks ^= 1 << square
        for action in (square, square + SQUARES):
            closed, helped = lines & tables.closes[action], lines & tables.helps[action]
            if chaos and not at_root:
                if fours & ~closed:
                    continue
                new_fours = helped & threes & tables.through[square]
                if new_fours:
                    if not new_fours & proof:
                        proof |= 1 << lowest_bit(new_fours)
                    continue
            promise = _worth(node, helped) - _worth(node, closed)
            if chaos:
                promise = -promise
            if action == favourite:
                promise = _FAVOURITE
            node.moves[untried] = promise << _ACTION_BITS | action
            untried += 1
    node.proof, node.untried = proof, untried


@inline
def _worth(node: Record, lines: int) -> int:
    """Each mark doubles a line's worth."""
    worth = count_bits(lines)
    for lacking in range(2, 5):
        worth += count_bits(lines & node.within[lacking]) << 4 - lacking
    return int(worth)


@inline
def take_move(node: Record) -> int:
    """Remove the most promising of the untried moves, and return it."""
    best = 0
    for index in range(1, node.untried):
        if node.moves[index] > node.moves[best]:
            best = index
    node.action = node.moves[best] & _ACTION
    node.untried -= 1
    node.moves[best] = node.moves[node.untried]
    return int(node.action)


@inline
def drop_moves_no_better(tables: Record, node: Record, proof: int) -> None:
    """`node.action` has failed, so drop the moves that must fail too.

    One move is at least as good for Order as another if it closes no line that the other leaves open, and
    helps every line that the other helps. When Chaos's move failed, only the lines of Order's `proof` count.
    """
    failed, kept = node.action, 0
    for index in range(node.untried):
        other = node.moves[index] & _ACTION
        if node.count & 1:
            differences = proof & _worse_for_order(tables, other, failed)
        else:
            differences = node.lines & _worse_for_order(tables, failed, other)
        node.moves[kept] = node.moves[index]
        kept += differences != 0
    node.untried = kept


@inline
def _worse_for_order(tables: Record, action: int, other: int) -> int:
    """The lines that may fare worse after one action than after another."""
    shortened = tables.helps[action] & tables.through[action - SQUARES * (action >= SQUARES)]
    return int(tables.closes[action] & ~tables.closes[other] | tables.helps[other] & ~shortened)
