"""Which pieces the mover may put on a hex, a rule at a time.

What a placement captures depends on the hex and not on the piece, so each rule gives a whole set of
pieces from a table look-up or two. An index that ends in `& 1` spares Numba its test for a negative one.
"""

import numpy as np

from chaoszoo.envs.kernels.compiling import inline, inner
from chaoszoo.envs.kernels.intrinsics import Record, one_if, scratch, widen
from chaoszoo.envs.noise_and_spiral.groups import beyond, breathes_only_at, group_beyond
from chaoszoo.envs.noise_and_spiral.layout import ALL_SIDES, CHAOS_FLAG, MAX_CELLS, SIDES, UNLAID, VACANT

ANY_PIECE = -1


@inline
def may_lay(state: Record, place: int) -> bool:
    cell = state.cells[place]
    return bool((cell.owner == UNLAID) & ((state.ply == 0) | (cell.vacant_sides != 0)))


@inline
def in_hand(rules: Record, state: Record) -> int:
    """The pieces that the mover has for a vacant hex."""
    chaos = rules.chaos_on_vacant & (state.has_chaos[state.player & 1] != 0)
    return widen(rules.ordinary | rules.chaos * chaos)


@inline
def fitting(rules: Record, cell: Record) -> int:
    """No pathway may be put against a blank side, except a chaos piece's."""
    return widen(rules.fitting[cell.blank_sides])


@inline
def meeting(rules: Record, cell: Record) -> int:
    """With `matching="edges"`, nor a blank side against a pathway, except a chaos piece's."""
    return widen(rules.meeting[np.uint8((cell.incoming[0] | cell.incoming[1]) & ~cell.chaos_sides)])


@inline
def _is_captured(state: Record, mover: int, victim: int, place: int) -> bool:
    """Whether the mover takes a piece at `victim` by playing at `place`."""
    cell = state.cells[victim]
    return bool(cell.owner == 1 - mover and breathes_only_at(state.cells[cell.group], place))


@inner
def _is_freed(rules: Record, state: Record, group: int, place: int) -> bool:
    """Whether a group of the mover has a pathway to a piece that playing at `place` captures."""
    member, mover = group, widen(state.cells[group].owner)
    for _ in range(state.cells[group].pieces):
        for side in range(SIDES):
            there = widen(rules.neighbours[member, side])
            if state.cells[member].paths >> side & 1 and _is_captured(state, mover, there, place):
                return True
        member = state.cells[member].next
    return False


@inline
def survival(rules: Record, state: Record, mover: int, place: int, at_stake: int) -> tuple[int, int]:
    """The pieces that would have a liberty on a vacant hex, and those that smother no group of the mover.

    `at_stake` is the hex's `sides_at_stake`.
    """
    cell = state.cells[place]
    friends = widen(cell.incoming[mover & 1])
    weak, captures = at_stake & friends, at_stake & ~friends
    life, sparing = cell.vacant_sides | captures | friends & ~weak, rules.covering[weak]
    if weak * (at_stake & at_stake - 1):  # one branch, and seldom taken
        freed, sparing = _weigh_weak_groups(rules, state, place, weak, captures)
        life |= freed
    return rules.touching[life & ALL_SIDES], sparing


@inner
def _weigh_weak_groups(rules: Record, state: Record, place: int, weak: int, captures: int) -> tuple[int, int]:
    """The sides of the weak groups that the captures free, and the pieces that join all the others."""
    freed, sparing = 0, ANY_PIECE
    while weak:
        group, its_sides = group_beyond(rules, state, place, weak), 0
        for side in range(SIDES):
            its_sides |= one_if(state.cells[rules.neighbours[place, side]].group == group) << side
        its_sides &= weak
        if captures and _is_freed(rules, state, group, place):
            freed |= its_sides
        else:
            sparing &= rules.touching[its_sides]
        weak &= ~its_sides
    return freed, sparing


@inline
def suited(rules: Record, state: Record, mover: int, place: int, at_stake: int) -> int:
    """The pieces that fit a vacant hex, and are no suicide there."""
    living, sparing = survival(rules, state, mover, place, at_stake)
    return fitting(rules, state.cells[place]) & meeting(rules, state.cells[place]) & living & sparing


@inline
def placeable(rules: Record, state: Record, place: int, at_stake: int) -> int:
    """The pieces that may go on a vacant hex."""
    pieces = in_hand(rules, state) & suited(rules, state, widen(state.player), place, at_stake)
    return widen(pieces * one_if(place != state.ko))


@inline
def may_cover(rules: Record, state: Record, place: int) -> bool:
    """Whether the mover's chaos piece may go over a piece here."""
    cell, mover = state.cells[place], state.player & 1
    target = one_if((state.has_chaos[mover] != 0) & (cell.owner == 1 - mover) & (cell.paths < CHAOS_FLAG))
    breathes, joins = one_if(cell.vacant_sides | cell.incoming[mover]), widen(cell.paths & cell.incoming[1 - mover])
    if target & ~breathes & one_if(joins & joins - 1):  # it must capture, which takes a group that may split
        return _cuts_off_a_part(rules, state, place, joins)
    return bool(target & breathes)


@inner
def _cuts_off_a_part(rules: Record, state: Record, place: int, branches: int) -> bool:
    """Whether some part of a group has no liberty without the piece at `place`."""
    found_by, stack = scratch(np.int8, MAX_CELLS), scratch(np.int16, MAX_CELLS)
    for other in range(rules.places):
        found_by[other] = 0
    owner = state.cells[place].owner
    while branches:
        # A search stops at a liberty, or on meeting an earlier search, which must have found one.
        stack[0] = beyond(rules, place, branches)
        size, breathes = 1, found_by[stack[0]] != 0
        found_by[stack[0]] = branches
        while size and not breathes:
            size -= 1
            here = widen(stack[size])
            cell = state.cells[here]
            breathes = cell.paths & cell.vacant_sides != 0
            joins = widen(cell.paths & cell.incoming[owner])
            while joins:
                there = beyond(rules, here, joins)
                if there != place and not found_by[there]:
                    found_by[there], stack[size] = branches, there
                    size += 1
                elif there != place and found_by[there] != branches:
                    breathes = True
                joins &= joins - 1
        if not breathes:
            return True
        branches &= branches - 1
    return False


@inline
def legal_pieces(rules: Record, state: Record, place: int) -> int:
    cell = state.cells[place]
    if cell.owner == VACANT:
        return placeable(rules, state, place, widen(cell.at_stake))
    return widen(rules.chaos * may_cover(rules, state, place))
