"""The search for one answer: can Order get at least a target value?

It is depth-first on a stack of its own, so that it can pause after any node for Python to look at the clock.
"""

from chaoszoo.agents.order_and_chaos.solver_bounds import glance
from chaoszoo.agents.order_and_chaos.solver_layout import (
    EVERY_LINE,
    NO,
    OPEN,
    YES,
    read_node,
    read_progress,
    read_tables,
)
from chaoszoo.agents.order_and_chaos.solver_memory import find, holds, make_key, remember
from chaoszoo.agents.order_and_chaos.solver_moves import drop_moves_no_better, list_moves, step, take_move
from chaoszoo.envs.kernels.compiling import inline, kernel
from chaoszoo.envs.kernels.intrinsics import Array, Record
from chaoszoo.envs.order_and_chaos.layout import ALL_SQUARES, SQUARES


@kernel
def begin(table_rows: Array, stack: Array, progress_rows: Array, marks: Array, target: int) -> None:
    """Pose the question for the board that these actions make."""
    tables, root, progress = read_tables(table_rows, 0), read_node(stack, 0), read_progress(progress_rows, 0)
    root.lines, root.blanks, root.count = EVERY_LINE, ALL_SQUARES, SQUARES
    for lacking in range(5):
        root.within[lacking] = 0
    for index in range(len(marks)):
        step(tables, root, marks[index], root)
    progress.target, progress.depth = target, 0


@kernel
def resume(table_rows: Array, stack: Array, progress_rows: Array, table: Array, until: int) -> int:
    """Search on until the answer is known, or return `OPEN` once `until` nodes have been visited in all.

    If the answer suits the mover, the root's `action` gets it.
    """
    tables, progress = read_tables(table_rows, 0), read_progress(progress_rows, 0)
    while progress.visits < until:
        progress.visits += 1
        node = read_node(stack, progress.depth)
        answer = _visit(tables, node, progress, table)
        while answer != OPEN or not node.untried:
            if answer == OPEN:  # every move has failed
                answer = YES if node.count & 1 else NO
                if progress.depth:
                    remember(table, node, progress, answer)
            if not progress.depth:
                return answer
            progress.depth -= 1
            proof, node = node.proof, read_node(stack, progress.depth)
            if answer == (NO if node.count & 1 else YES):
                node.proof = proof
                if progress.depth:
                    remember(table, node, progress, answer)
            else:
                node.proof |= proof
                drop_moves_no_better(tables, node, proof)
                answer = OPEN
        progress.depth += 1
        step(tables, node, take_move(node), read_node(stack, progress.depth))
    return OPEN


@inline
def _visit(tables: Record, node: Record, progress: Record, table: Array) -> int:
    """Answer at a glance or from the table, or else list the moves. The root's are always listed."""
    target, favourite = progress.target, -1
    if progress.depth:
        answer = glance(tables, node, target)
        if answer != OPEN:
            return answer
        make_key(tables, node)
        entry = find(table, node.key_lines, node.key_squares)
        if holds(entry, node.key_lines, node.key_squares):
            if entry.low >= target:
                node.proof = entry.proof & node.lines
                return YES
            if entry.high < target:
                return NO
            favourite = entry.action
    node.first_visit = progress.visits
    list_moves(tables, node, target, favourite, not progress.depth)
    return OPEN
