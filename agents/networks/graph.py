"""The graph network: messages that pass between the cells and the clusters of a `Graph`.

No weight belongs to a place or a direction, so a network plays any board, and treats symmetric positions alike.
"""

from typing import ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from chaoszoo.agents.networks.checkpoints import Architecture
from chaoszoo.agents.networks.graph_building import ROLES, Graph
from chaoszoo.agents.networks.interface import Network
from chaoszoo.agents.networks.sparse_sum import SparseSum


class Features(NamedTuple):
    """What the messages made of a graph."""

    cells: Tensor  # [cells, width]
    boards: Tensor  # [positions, width]
    spots: SparseSum  # to each position's spots from their cells


class GraphNetwork(Network):
    """A game subclasses it with its own graph and heads."""

    feature_counts: ClassVar[tuple[int, int]]  # of a cell and of a cluster
    sides: ClassVar[int]  # of a cell

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.read_cells = nn.Linear(self.feature_counts[0], architecture.width)
        self.read_clusters = nn.Linear(self.feature_counts[1], architecture.width)
        self.blocks = nn.ModuleList(
            MessageLayer(architecture.width, architecture.hidden) for _ in range(architecture.depth)
        )

    def pass_messages(self, graph: Graph) -> Features:
        cell_count, cluster_count, member_count, neighbour_count = graph.counts.tolist()
        cells = self.read_cells(self._padded(graph.cells[:cell_count]))
        clusters = self.read_clusters(self._padded(graph.clusters[:cluster_count]))
        roles, members = graph.members[:, :member_count]
        sides, beyond = graph.neighbours[:, :neighbour_count]
        membership = SparseSum(roles, members, (ROLES * len(clusters), len(cells)), self.device)
        adjacency = SparseSum(sides // self.sides, beyond, (len(cells), len(cells)), self.device)
        # Between a sum, which grows with the board, and a mean, which can't count.
        scale = membership.starts.diff().clamp(min=1).rsqrt().to(cells.dtype)[:, None]
        for block in self.blocks:
            cells, clusters = block(cells, clusters, membership, adjacency, scale)
        taken = np.flatnonzero(graph.cell_of >= 0).astype(np.int32)
        spots = SparseSum(taken, graph.cell_of.ravel()[taken], (graph.cell_of.size, len(cells)), self.device)
        return Features(cells, clusters[: len(graph.cell_of)], spots)

    def _padded(self, rows: NDArray[np.float32]) -> Tensor:
        """Few different shapes, since the CPU's matrix library compiles and keeps code for each."""
        spare = -len(rows) % (1 << max(len(rows).bit_length() - 5, 0))
        return nn.functional.pad(torch.from_numpy(rows).to(self.device), (0, 0, 0, spare))


class MessageLayer(nn.Module):
    """Clusters hear from their cells; then cells hear from their clusters and their neighbours."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.cluster_in, self.cluster_out = nn.Linear((1 + ROLES) * width, hidden), nn.Linear(hidden, width, bias=False)
        self.tell_cells = nn.Linear(width, ROLES * hidden)
        self.cell_in, self.cell_out = nn.Linear(2 * width, hidden, bias=False), nn.Linear(hidden, width, bias=False)
        nn.init.zeros_(self.cluster_out.weight)
        nn.init.zeros_(self.cell_out.weight)

    def forward(
        self, cells: Tensor, clusters: Tensor, membership: SparseSum, adjacency: SparseSum, scale: Tensor
    ) -> tuple[Tensor, Tensor]:
        heard = (membership(cells) * scale).view(len(clusters), -1)
        thought = self.cluster_in(torch.cat([clusters, heard], 1)).relu_()
        clusters = torch.addmm(clusters, thought, self.cluster_out.weight.T)
        told = membership(self.tell_cells(clusters).view(ROLES * len(clusters), -1), reverse=True)
        own, around = self.cell_in.weight.to(cells.dtype).T.chunk(2)
        thought = told.addmm_(cells, own).addmm_(adjacency(cells), around, alpha=0.25).relu_()
        return torch.addmm(cells, thought, self.cell_out.weight.T), clusters


def head(width: int, hidden: int, outputs: int) -> nn.Sequential:
    """A small network that starts by saying almost nothing."""
    last = nn.Linear(hidden, outputs)
    nn.init.normal_(last.weight, std=0.01)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(width, hidden), nn.ReLU(inplace=True), last)
