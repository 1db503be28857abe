"""Observations as graphs. A cell is a hex. A cluster is a group, with its pieces and its liberties."""

from typing import NamedTuple

import numpy as np

from chaoszoo.agents.networks.graph_building import (
    Graph,
    add_cell,
    add_cluster,
    add_member,
    add_neighbour,
    clear,
    empty_graph,
)
from chaoszoo.envs.game import Game
from chaoszoo.envs.kernels.compiling import inner, kernel
from chaoszoo.envs.kernels.intrinsics import Array, count_bits
from chaoszoo.envs.noise_and_spiral.encoding import PLANES
from chaoszoo.envs.noise_and_spiral.layout import SIDES, read_rules

_plane = [plane.name for plane in PLANES].index
_OWNER_PLANES, _CHAOS_PLANE, _KO_PLANE = _plane("mine"), _plane("chaos_piece"), _plane("ko")
_LAST_LIBERTY_PLANES, _IN_HAND_PLANES = _plane("my_last_liberty"), _plane("my_chaos_in_hand")
_BUILDING_PLANE, _PASSED_PLANE, _MOVES_PLANES = _plane("building"), _plane("passed"), _plane("moves_left_hundreds")
KOMI_PLANE = _plane("my_komi_halves")

_MINE, _THEIRS, _VACANT, _UNLAID, _OUTSIDE = range(5)  # owners, in the order of their planes
_PIECE, _LIBERTY = range(2)  # roles

# Features of a cell, after one for each owner. Where numbers are skipped, there is one for each player or count.
_CHAOS, _KO, _PLAYABLE, _EDGES, _ROOM, _JOINS, _OWN_LIBERTIES, _SMALL_REGION = range(4, 12)
_INCOMING, _LAST_LIBERTY, _TERRITORY, _BLANKS = 12, 14, 16, 18
_CUT_TAKES, _CUT_WEAKENS, _CUT_SPLITS, _COVERABLE, _CHAOS_FITS = range(21, 26)
# Features of a group, after one for each player; then those of the board.
_SIZE, _LIBERTIES, _FEW_LIBERTIES = 2, 3, 4
_BOARD, _BUILDING, _PASSED, _LEAD, _AHEAD, _PASS_WINS, _KOMI, _MOVES, _ENDING, _LAST_WORD, _IN_HAND = range(8, 19)
FEATURE_COUNTS = (_CHAOS_FITS + 1, _IN_HAND + 2)


class _Survey(NamedTuple):
    """Room to work on one board. Each array has an entry for each place, and one for nowhere."""

    neighbours: Array
    owner: Array
    paths: Array
    joins: Array  # the sides across which a group or a vacant region goes on
    liberties: Array  # of the piece itself
    done: Array
    stamps: Array  # of the last search to reach each place
    chain: Array
    part: Array
    clock: Array  # the last stamp given out


def make_graph(game: Game, observations: Array, masks: Array) -> Graph:
    count, places = len(observations), game.canvas[0] * game.canvas[1]
    graph = empty_graph(count, places, FEATURE_COUNTS, sides=SIDES, clusters=places, links=SIDES * places)
    survey = _Survey(np.zeros((places, SIDES), np.int64), *np.zeros((len(_Survey._fields) - 1, places + 1), np.int64))
    _fill(graph, survey, game.tables, np.ascontiguousarray(observations).reshape(count, places, -1), masks)
    return graph


@kernel
def _fill(graph: Graph, survey: _Survey, tables: Array, planes: Array, masks: Array) -> None:
    rules = read_rules(tables, 0)
    for place in range(rules.places):
        for side in range(SIDES):
            survey.neighbours[place, side] = rules.neighbours[place, side]
    survey.owner[rules.places] = _OUTSIDE
    for board in range(len(planes)):
        for place in range(rules.places):
            cell = _add_hex(graph, survey, planes, board, place)
            if masks[board, rules.orientations * rules.places + place]:
                graph.cells[cell, _CHAOS_FITS] = 1.0
            if survey.owner[place] == _VACANT:
                for piece in range(rules.orientations):
                    if masks[board, piece * rules.places + place]:
                        graph.cells[cell, _PLAYABLE] = 1.0
                        break
        for place in range(rules.places):
            if survey.owner[place] != _OUTSIDE:
                _look_around(graph, survey, board, place)
        lead = 0
        for place in range(rules.places):
            if survey.owner[place] < _VACANT and not survey.done[place]:
                lead += _add_group(graph, survey, planes, board, place)
            elif survey.owner[place] == _VACANT and not survey.done[place]:
                lead += _describe_region(graph, survey, board, place)
        _describe_board(graph.clusters, planes, board, lead, rules.hexes)


@inner
def _add_hex(graph: Graph, survey: _Survey, planes: Array, board: int, place: int) -> int:
    owner, paths = _OUTSIDE, 0
    for candidate in range(_OUTSIDE):
        if planes[board, place, _OWNER_PLANES + candidate]:
            owner = candidate
    for side in range(SIDES):
        paths |= (planes[board, place, side] != 0) << side
    survey.owner[place], survey.paths[place], survey.done[place] = owner, paths, False
    if owner == _OUTSIDE:
        return -1
    cell = graph.cell_of[board, place] = add_cell(graph)
    add_member(graph, board, _PIECE if owner < _VACANT else _LIBERTY, cell)
    graph.cells[cell, owner] = 1.0
    graph.cells[cell, _CHAOS] = planes[board, place, _CHAOS_PLANE]
    graph.cells[cell, _KO] = planes[board, place, _KO_PLANE]
    for player in range(2):
        graph.cells[cell, _LAST_LIBERTY + player] = planes[board, place, _LAST_LIBERTY_PLANES + player]
    return cell


@inner
def _look_around(graph: Graph, survey: _Survey, board: int, place: int) -> None:
    cell, owner = graph.cell_of[board, place], survey.owner[place]
    vacant = mine = theirs = pointing = edges = 0  # sets of sides, but for the last
    for side in range(SIDES):
        there = survey.neighbours[place, side]
        beyond = survey.owner[there]
        vacant |= (beyond == _VACANT) << side
        mine |= (beyond == _MINE) << side
        theirs |= (beyond == _THEIRS) << side
        pointing |= (survey.paths[there] >> (side + 3) % SIDES & 1) << side
        edges += beyond >= _UNLAID
        if beyond != _OUTSIDE:
            add_neighbour(graph, SIDES * cell + side, graph.cell_of[board, there])
    joins = survey.paths[place] & pointing & (mine if owner == _MINE else theirs)
    survey.joins[place] = vacant if owner == _VACANT else joins
    survey.liberties[place] = survey.paths[place] & vacant
    graph.cells[cell, _EDGES] = edges / 3
    graph.cells[cell, _ROOM] = count_bits(vacant) / 3
    graph.cells[cell, _JOINS] = count_bits(joins) / 2
    graph.cells[cell, _OWN_LIBERTIES] = count_bits(survey.liberties[place]) / 2
    graph.cells[cell, _INCOMING + _MINE] = count_bits(pointing & mine) / 2
    graph.cells[cell, _INCOMING + _THEIRS] = count_bits(pointing & theirs) / 2
    blanks = count_bits((mine | theirs) & ~pointing)
    for least in range(3):  # blank sides around a hex decide what still fits there
        graph.cells[cell, _BLANKS + least] = blanks > least


@inner
def _spread(survey: _Survey, first: int, found: Array) -> int:
    """List the places joined to `first`, past none that has the clock's stamp, and count them."""
    found[0], survey.stamps[first] = first, survey.clock[0]
    size, searched = 1, 0
    while searched < size:
        place = found[searched]
        searched += 1
        for side in range(SIDES):
            there = survey.neighbours[place, side]
            if survey.joins[place] >> side & 1 and survey.stamps[there] != survey.clock[0]:
                found[size], survey.stamps[there] = there, survey.clock[0]
                size += 1
    return size


@inner
def _add_group(graph: Graph, survey: _Survey, planes: Array, board: int, first: int) -> int:
    """Gives what the group adds to the mover's lead."""
    survey.clock[0] += 1
    group, owner = add_cluster(graph), survey.owner[first]
    size, liberties = _spread(survey, first, survey.chain), 0
    for index in range(size):
        place = survey.chain[index]
        survey.done[place] = True
        add_member(graph, group, _PIECE, graph.cell_of[board, place])
        for side in range(SIDES):
            there = survey.neighbours[place, side]
            if survey.liberties[place] >> side & 1 and survey.stamps[there] != survey.clock[0]:
                survey.stamps[there] = survey.clock[0]
                liberties += 1
                add_member(graph, group, _LIBERTY, graph.cell_of[board, there])
    graph.clusters[group, owner] = 1.0
    graph.clusters[group, _SIZE] = np.log(size)
    graph.clusters[group, _LIBERTIES] = np.log(max(liberties, 1))
    for most in range(4):
        graph.clusters[group, _FEW_LIBERTIES + most] = liberties <= most + 1
    if planes[board, 0, _IN_HAND_PLANES + 1 - owner]:
        for index in range(size):
            if not planes[board, survey.chain[index], _CHAOS_PLANE]:
                _describe_cut(graph, survey, graph.cell_of[board, survey.chain[index]], survey.chain[index])
    return size if owner == _MINE else -size


@inner
def _describe_cut(graph: Graph, survey: _Survey, cell: int, place: int) -> None:
    """What would be left of a group if a chaos piece covered one of its pieces."""
    survey.clock[0] += 1
    survey.stamps[place] = survey.clock[0]
    parts = taken = weakened = 0
    for side in range(SIDES):
        there = survey.neighbours[place, side]
        if survey.joins[place] >> side & 1 and survey.stamps[there] != survey.clock[0]:
            size, liberties = _spread(survey, there, survey.part), 0
            for index in range(size):
                liberties += count_bits(survey.liberties[survey.part[index]])
            parts += 1
            taken += size * (liberties == 0)
            weakened += size * (0 < liberties <= 2)
    graph.cells[cell, _CUT_TAKES] = np.sqrt(taken)
    graph.cells[cell, _CUT_WEAKENS] = np.sqrt(weakened) / 2
    graph.cells[cell, _CUT_SPLITS] = parts > 1
    graph.cells[cell, _COVERABLE] = 1.0


@inner
def _describe_region(graph: Graph, survey: _Survey, board: int, first: int) -> int:
    """Gives what the region adds to the mover's lead."""
    survey.clock[0] += 1
    size, touches = _spread(survey, first, survey.chain), 0
    for index in range(size):
        for side in range(SIDES):
            touches |= 1 << survey.owner[survey.neighbours[survey.chain[index], side]]
    mine, theirs = touches & 0b11 == 1 << _MINE, touches & 0b11 == 1 << _THEIRS
    for index in range(size):
        survey.done[survey.chain[index]] = True
        cell = graph.cell_of[board, survey.chain[index]]
        graph.cells[cell, _SMALL_REGION] = 1 / size
        graph.cells[cell, _TERRITORY + _MINE], graph.cells[cell, _TERRITORY + _THEIRS] = mine, theirs
    return size * (int(mine) - int(theirs))


@inner
def _describe_board(clusters: Array, planes: Array, board: int, lead: int, hexes: int) -> None:
    clear(clusters, board)
    komi, passed = planes[board, 0, KOMI_PLANE] / 2, planes[board, 0, _PASSED_PLANE]
    moves_left = 100 * int(planes[board, 0, _MOVES_PLANES]) + planes[board, 0, _MOVES_PLANES + 1]
    clusters[board, _BOARD] = 1.0
    clusters[board, _BUILDING] = planes[board, 0, _BUILDING_PLANE]
    clusters[board, _PASSED] = passed
    clusters[board, _LEAD] = 2 * np.tanh((lead + komi) / hexes)
    clusters[board, _AHEAD] = np.sign(lead + komi)
    clusters[board, _PASS_WINS] = passed * np.sign(lead + komi)
    clusters[board, _KOMI] = np.tanh(komi / hexes)
    clusters[board, _MOVES] = min(moves_left / hexes, 2.0)
    clusters[board, _ENDING] = 2 / (1 + moves_left)
    clusters[board, _LAST_WORD] = (2 * (moves_left % 2) - 1) * np.exp(-moves_left / 8)
    for player in range(2):
        clusters[board, _IN_HAND + player] = planes[board, 0, _IN_HAND_PLANES + player]
