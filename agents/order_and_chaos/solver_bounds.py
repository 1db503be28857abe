"""Answers that need no search. Each is a strategy that has a move at every turn, so zugzwang can't break it."""

import numpy as np

from chaoszoo.agents.order_and_chaos.solver_layout import NO, OPEN, PER_SYMBOL, X_LINES, YES
from chaoszoo.envs.kernels.compiling import inline
from chaoszoo.envs.kernels.intrinsics import Record, count_bits, lowest_bit, scratch


@inline
def glance(tables: Record, node: Record, target: int) -> int:
    """`YES`, `NO` or `OPEN`: can Order get at least the target?"""
    lines, count = node.lines, node.count
    if not lines:
        return YES if -max(count, 1) >= target else NO
    if lines & node.within[0]:
        node.proof = 1 << lowest_bit(lines & node.within[0])
        return YES if count >= target else NO
    if count & 1:
        if target > count - 2:
            return NO
    elif lines & node.within[1]:
        node.proof = 1 << lowest_bit(lines & node.within[1])
        return YES if count - 1 >= target else NO
    elif target > count - 3:
        return NO
    if target < 0 and _outlasts(tables, node, 1 - target):
        return YES
    if not count & 1 and _can_pair(tables, node, target):
        return NO
    return OPEN


@inline
def _outlasts(tables: Record, node: Record, goal: int) -> bool:
    """Whether Chaos is too late to close every line with `goal` squares still empty.

    She is if there are more lines than she has moves, no two of which one mark closes, and if Order has
    squares enough on which to close none of them.
    """
    chaos_moves = max(node.count - goal + (node.count & 1), 0) >> 1
    if count_bits(node.lines) <= chaos_moves:
        return False
    chosen = closed_by_x = closed_by_o = 0
    rest = node.lines
    for lacking in range(2, 6):  # short lines first, since they leave the most room
        batch = rest & node.within[lacking] if lacking < 5 else rest
        rest ^= batch
        while batch:
            line = lowest_bit(batch)
            batch ^= 1 << line
            members = tables.members[line % PER_SYMBOL] & node.blanks
            spoilers = tables.spoilers[line % PER_SYMBOL] & node.blanks
            by_x, by_o = (spoilers, members) if line < PER_SYMBOL else (members, spoilers)
            if (by_x & closed_by_x) | (by_o & closed_by_o):
                continue
            if count_bits((closed_by_x | by_x) & (closed_by_o | by_o)) > goal:
                continue
            closed_by_x |= by_x
            closed_by_o |= by_o
            chosen |= 1 << line
            if count_bits(chosen) > chaos_moves:
                node.proof = chosen
                return True
    return False


@inline
def _can_pair(tables: Record, node: Record, target: int) -> bool:
    """Whether every track can have two blanks of its own, with Order to move.

    Chaos then answers a mark on one with the other symbol on the other. The blanks left over are even in
    number, so she can answer those in the same way, and no line gains more than one mark from a move and its answer.
    Against a target below 0 she is in a hurry: each symbol gets its own pairs, and she spends every move on one.
    """
    lines = node.lines
    if target < 0:
        most = (node.count + target - 1) >> 1
    else:
        order_moves = (node.count - target + 1) >> 1
        if order_moves < 5:
            lines &= node.within[order_moves]
        lines, most = (lines | lines >> PER_SYMBOL) & X_LINES, node.count >> 1

    choices, tracks = scratch(np.int64, 64), 0
    while lines:
        line = lowest_bit(lines)
        lines ^= 1 << line
        squares = tables.members[line % PER_SYMBOL] & node.blanks
        inner = squares & tables.members[(line ^ 1) % PER_SYMBOL]
        if lines >> (line ^ 1) & 1 and count_bits(inner) >= 2:
            lines ^= 1 << (line ^ 1)
            squares = inner
        if tracks >= most:
            return False
        choices[tracks] = squares
        tracks += 1

    free = node.blanks
    while tracks:
        wanted = contested = 0
        for track in range(tracks):
            contested |= wanted & choices[track]
            wanted |= choices[track] & free
        if count_bits(wanted) < 2 * tracks:
            return False
        waiting = neediest = 0
        for track in range(tracks):
            squares = choices[track] & free
            if count_bits(squares & ~contested) < 2:
                choices[waiting] = squares
                if count_bits(squares) < count_bits(choices[neediest]):
                    neediest = waiting
                waiting += 1
        if waiting == tracks:  # none has a pair that nobody else wants, so guess
            squares = choices[neediest]
            if count_bits(squares) < 2:
                return False
            first = 1 << lowest_bit((squares & ~contested) or squares)
            free ^= first | 1 << lowest_bit(squares ^ first)
            waiting -= 1
            choices[neediest] = choices[waiting]
        tracks = waiting
    return True
