"""From what the network makes of each hex to the terms that its actions' logits are sums of."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from chaoszoo.agents.networks import sparse_sum
from chaoszoo.agents.networks.graph import SentGraph
from chaoszoo.envs.kernels.compiling import kernel
from chaoszoo.envs.kernels.intrinsics import Array, row
from chaoszoo.envs.noise_and_spiral.layout import SIDES

HEX_TERMS = 4  # for a piece, the chaos piece, laying the hex, and who will hold it
_KEY = 4  # how many numbers a hex asks of a pathway away from it, and tells of one towards it
_ASKS, _TELLS, OUTPUTS = HEX_TERMS, HEX_TERMS + _KEY, HEX_TERMS + 2 * _KEY
_FIRST_ASK = np.float32(1 / _KEY)  # added to each, or two numbers near 0 would be slow to learn their product


def terms_by_place(hexes: Tensor, sent: SentGraph) -> Tensor:
    """[places of all positions, `SIDES + HEX_TERMS`]. A pathway's term is how well the hexes at its ends agree."""
    if sparse_sum.has_kernels(hexes.device):
        terms: Tensor = _Fused.apply(hexes, sent)  # type: ignore[no-untyped-call]
        return terms
    own, asks, tells = hexes.split([HEX_TERMS, _KEY, _KEY], 1)
    here, beyond, sides = sent.graph.neighbours
    agreements = ((asks.index_select(0, here) + float(_FIRST_ASK)) * tells.index_select(0, beyond)).sum(1)
    pathways = hexes.new_zeros(len(hexes) * SIDES).index_add(0, here * SIDES + sides, agreements)
    return sent.spots(torch.cat([pathways.view(-1, SIDES), own], 1))


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, hexes: Tensor, sent: SentGraph) -> Tensor:
        context.arrays = hexes.detach().numpy(), sent.graph.neighbours.numpy(), sent.spots.targets.numpy()
        terms = hexes.new_zeros(sent.spots.shape[0], SIDES + HEX_TERMS)
        _forward(context.arrays, terms.numpy())
        return terms

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        found = gradients[0].new_zeros(context.arrays[0].shape)
        _backward(context.arrays, gradients[0].contiguous().numpy(), found.numpy())
        return found, None


@kernel
def _forward(arrays: tuple[Array, Array, Array], terms: Array) -> None:
    hexes, neighbours, places = arrays
    for cell in range(len(hexes)):
        for term in range(HEX_TERMS):
            row(terms, places[cell])[SIDES + term] = row(hexes, cell)[term]
    for link in range(neighbours.shape[1]):
        cell, side, agreement = neighbours[0, link], neighbours[2, link], np.float32(0)
        here, beyond = row(hexes, cell), row(hexes, neighbours[1, link])
        for key in range(_KEY):
            agreement += (here[_ASKS + key] + _FIRST_ASK) * beyond[_TELLS + key]
        row(terms, row(places, cell)[0])[side] = agreement


@kernel
def _backward(arrays: tuple[Array, Array, Array], terms: Array, found: Array) -> None:
    """`terms` and `found` are gradients."""
    hexes, neighbours, places = arrays
    for cell in range(len(hexes)):
        for term in range(HEX_TERMS):
            row(found, cell)[term] = row(terms, places[cell])[SIDES + term]
    for link in range(neighbours.shape[1]):
        cell, neighbour = neighbours[0, link], neighbours[1, link]
        gradient = row(terms, row(places, cell)[0])[neighbours[2, link]]
        for key in range(_KEY):
            row(found, cell)[_ASKS + key] += gradient * row(hexes, neighbour)[_TELLS + key]
            row(found, neighbour)[_TELLS + key] += gradient * (row(hexes, cell)[_ASKS + key] + _FIRST_ASK)
