"""Putting pieces down and lifting them, while groups and their liberties stay current.

No rule of play is here. A group keeps the count, sum and sum of squares of the places that its
liberties point at. They all point at one hex exactly when count × squares = sum².
"""

import numpy as np

from chaoszoo.envs.kernels.compiling import inline, inner
from chaoszoo.envs.kernels.intrinsics import Record, lowest_bit, scratch, widen
from chaoszoo.envs.noise_and_spiral.layout import CHAOS_FLAG, MAX_CELLS, SIDES, VACANT


@inline
def facing(side: int) -> int:
    """The set of just the neighbour's side that meets this one."""
    return 1 << (side + 3) % SIDES


@inline
def beyond(rules: Record, place: int, sides: int) -> int:
    """The place beyond the lowest of some sides."""
    return int(rules.neighbours[place, lowest_bit(sides)])


@inline
def group_beyond(rules: Record, state: Record, place: int, sides: int) -> int:
    return int(state.cells[beyond(rules, place, sides)].group)


@inline
def _count_liberty(group: Record, place: int, change: int) -> None:
    group.liberties += change
    group.liberty_sum += change * place
    group.liberty_squares += change * place * place


@inline
def _set_last_liberty(state: Record, group: Record, place: int) -> None:
    state.cells[group.last_liberty].ataris[group.owner] -= 1
    state.cells[place].ataris[group.owner] += 1
    group.last_liberty = place


@inline
def _review(rules: Record, state: Record, group: Record) -> None:
    count, total = widen(group.liberties), widen(group.liberty_sum)
    if count > 0 and count * group.liberty_squares == total * total:
        _set_last_liberty(state, group, total // count)
    elif group.last_liberty != rules.nowhere:
        _set_last_liberty(state, group, rules.nowhere)


@inline
def _recount_incoming(rules: Record, state: Record, place: int, change: int) -> None:
    """The pathways that point at a hex become liberties, or stop being."""
    cell = state.cells[place]
    sides = widen(cell.incoming[0] | cell.incoming[1])
    while sides:
        group = state.cells[group_beyond(rules, state, place, sides)]
        _count_liberty(group, place, change)
        _review(rules, state, group)
        sides &= sides - 1


@inline
def _join(rules: Record, state: Record, one: int, other: int) -> None:
    if state.cells[one].pieces < state.cells[other].pieces:
        one, other = other, one
    kept, merged = state.cells[one], state.cells[other]
    kept.pieces += merged.pieces
    kept.liberties += merged.liberties
    kept.liberty_sum += merged.liberty_sum
    kept.liberty_squares += merged.liberty_squares
    _set_last_liberty(state, merged, rules.nowhere)
    member = other
    for _ in range(merged.pieces):
        state.cells[member].group = one
        member = state.cells[member].next
    kept.next, merged.next = merged.next, kept.next


@inner
def put(rules: Record, state: Record, place: int, owner: int, paths: int) -> None:
    """Put a piece on a vacant hex. Groups that are left with no liberty stay on the board."""
    _recount_incoming(rules, state, place, -1)
    cell = state.cells[place]
    cell.owner, cell.paths = owner, paths
    cell.group = cell.next = place
    cell.pieces = 1
    cell.liberties = cell.liberty_sum = cell.liberty_squares = 0
    cell.last_liberty = rules.nowhere
    for side in range(SIDES):
        there = rules.neighbours[place, side]
        neighbour, toward, has_path = state.cells[there], facing(side), paths >> side & 1
        neighbour.vacant_sides &= ~toward
        neighbour.incoming[owner] |= toward * has_path
        neighbour.blank_sides |= toward * (1 - has_path)
        neighbour.chaos_sides |= toward * (paths >= CHAOS_FLAG)
        _count_liberty(cell, there, has_path & cell.vacant_sides >> side)
    joins = paths & cell.incoming[owner]
    while joins:
        other = group_beyond(rules, state, place, joins)
        if other != cell.group:
            _join(rules, state, int(cell.group), other)
        joins &= joins - 1
    _review(rules, state, state.cells[cell.group])


@inline
def vacate(rules: Record, state: Record, place: int) -> None:
    """Make a hex vacant, and tell its neighbours."""
    cell = state.cells[place]
    cell.owner, cell.paths, cell.group = VACANT, 0, rules.nowhere
    for side in range(SIDES):
        neighbour, toward = state.cells[rules.neighbours[place, side]], facing(side)
        neighbour.vacant_sides |= toward
        neighbour.blank_sides &= ~toward
        neighbour.incoming[0] &= ~toward
        neighbour.incoming[1] &= ~toward
        neighbour.chaos_sides &= ~toward


@inner
def lift_group(rules: Record, state: Record, place: int) -> int:
    """Take the group of the piece at `place` off the board, and count it."""
    group = state.cells[state.cells[place].group]
    _set_last_liberty(state, group, rules.nowhere)
    for _ in range(group.pieces):
        vacate(rules, state, place)
        place = state.cells[place].next
    for _ in range(group.pieces):
        _recount_incoming(rules, state, place, 1)
        place = state.cells[place].next
    return int(group.pieces)


@inner
def lift_piece(rules: Record, state: Record, place: int) -> None:
    """Take one piece off. Its group may split, so the rest is lifted too and put back."""
    places, paths = scratch(np.int16, MAX_CELLS), scratch(np.int8, MAX_CELLS)
    owner = widen(state.cells[place].owner)
    others = state.cells[state.cells[place].group].pieces - 1
    member = place
    for index in range(others):
        member = state.cells[member].next
        places[index], paths[index] = member, state.cells[member].paths
    lift_group(rules, state, place)
    for index in range(others):
        put(rules, state, widen(places[index]), owner, widen(paths[index]))
