"""A batch of positions as one graph, which is how the networks see them.

*Cells* are where moves are made, and have neighbours. *Clusters* are the sets of cells that matter in a game, such
as lines or groups. A cell belongs to a cluster in one of two roles. Cluster n is the whole board of position n.
"""

from typing import NamedTuple

import numpy as np

from chaoszoo.envs.kernels.compiling import inline
from chaoszoo.envs.kernels.intrinsics import Array

ROLES = 2
CELLS, CLUSTERS, MEMBERS, NEIGHBOURS = range(4)  # indices into `Graph.counts`


class Graph(NamedTuple):
    """Room for a graph, which a game's kernel fills through the functions below."""

    counts: Array
    cells: Array  # [cells, features]
    clusters: Array  # [clusters, features]
    members: Array  # [2, links]: `ROLES * cluster + role`, and the cell
    neighbours: Array  # [2, links]: `sides * cell + side`, and the cell beyond that side
    cell_of: Array  # [positions, spots]: the cell at each of the game's places or actions, or −1


def empty_graph(positions: int, spots: int, features: tuple[int, int], sides: int, clusters: int, links: int) -> Graph:
    """`clusters` and `links`, of membership, are the most that a position can have beside its board's."""
    return Graph(
        counts=np.array([0, positions, 0, 0], np.int64),
        cells=np.empty((positions * spots, features[0]), np.float32),
        clusters=np.empty((positions * (clusters + 1), features[1]), np.float32),
        members=np.empty((2, positions * (links + spots)), np.int32),
        neighbours=np.empty((2, positions * spots * sides), np.int32),
        cell_of=np.full((positions, spots), -1, np.int32),
    )


@inline
def clear(rows: Array, row: int) -> int:
    for feature in range(rows.shape[1]):
        rows[row, feature] = 0.0
    return row


@inline
def add_cell(graph: Graph) -> int:
    graph.counts[CELLS] += 1
    return clear(graph.cells, graph.counts[CELLS] - 1)


@inline
def add_cluster(graph: Graph) -> int:
    graph.counts[CLUSTERS] += 1
    return clear(graph.clusters, graph.counts[CLUSTERS] - 1)


@inline
def add_member(graph: Graph, cluster: int, role: int, cell: int) -> None:
    link = graph.counts[MEMBERS]
    graph.members[0, link], graph.members[1, link] = ROLES * cluster + role, cell
    graph.counts[MEMBERS] = link + 1


@inline
def add_neighbour(graph: Graph, side_of_cell: int, neighbour: int) -> None:
    link = graph.counts[NEIGHBOURS]
    graph.neighbours[0, link], graph.neighbours[1, link] = side_of_cell, neighbour
    graph.counts[NEIGHBOURS] = link + 1
