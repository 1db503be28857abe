"""Notes of the groups that have one hex left to breathe at: `last_liberty` and `ataris` in the cells.

Observations and masks read them for every hex. A playout looks at few hexes, so it does without them.
"""

from chaoszoo.envs.kernels.compiling import inline, inner
from chaoszoo.envs.kernels.intrinsics import Record, one_if, widen
from chaoszoo.envs.noise_and_spiral.groups import SQUARES_SHIFT, SUM_SHIFT, sides_at_stake
from chaoszoo.envs.noise_and_spiral.layout import SIDES


@inline
def _sum_of_places(group: Record) -> int:
    return widen(group.liberty_sums % (1 << SQUARES_SHIFT) >> SUM_SHIFT)


@inline
def _in_atari(group: Record) -> bool:
    count, total, squares = group.liberties, _sum_of_places(group), group.liberty_sums >> SQUARES_SHIFT
    return bool(one_if((count > 0) & (count <= SIDES)) & one_if(count * squares == total * total))


@inner
def _note(rules: Record, state: Record, group: Record) -> None:
    place = _sum_of_places(group) // group.liberties
    group.last_liberty = place
    cell = state.cells[place]
    cell.ataris[group.owner] = sides_at_stake(rules, state, place) & cell.incoming[group.owner]


@inline
def _forget(rules: Record, cell: Record) -> None:
    cell.ataris[0] = cell.ataris[1] = 0
    cell.last_liberty = rules.nowhere


@inner
def note_all_ataris(rules: Record, state: Record) -> None:
    for place in range(rules.places):
        _forget(rules, state.cells[place])
    for place in range(rules.places):
        if one_if(state.cells[place].group == place) & one_if(_in_atari(state.cells[place])):
            _note(rules, state, state.cells[place])


@inline
def note_ataris_around(rules: Record, state: Record, place: int) -> None:
    """Enough after a placement that lifted no piece, which can end an atari only at its own hex."""
    group = state.cells[state.cells[place].group]
    _forget(rules, state.cells[place])
    _forget(rules, group)
    for side in range(SIDES + 1):
        if one_if(_in_atari(group)) & one_if(group.last_liberty == rules.nowhere):
            _note(rules, state, group)
        group = state.cells[state.cells[rules.neighbours[place, side % SIDES]].group]
