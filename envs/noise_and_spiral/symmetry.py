"""The turns and mirrorings that keep both the board and the set of pieces."""

import itertools

import numpy as np
from numpy.typing import NDArray

from chaoszoo.envs.noise_and_spiral.layout import SIDES, STEPS
from chaoszoo.envs.symmetries import Symmetries


def find_symmetries(
    area: NDArray[np.bool_], orientations: tuple[int, ...], observation_shape: tuple[int, int, int], num_actions: int
) -> Symmetries:
    hexes, size, (_, width, planes) = np.argwhere(area), area.size, observation_shape
    pass_action = (len(orientations) + 1) * size
    all_places, all_planes, all_actions = [], [], []
    for direction, turn in itertools.product((1, -1), range(SIDES)):
        sides = [(turn + direction * side) % SIDES for side in range(SIDES)]
        # A step down a column crosses side 1, and a step along a row crosses side 0.
        moved = hexes @ np.array([STEPS[sides[1]], STEPS[sides[0]]])
        moved -= moved.min(axis=0)
        masks = [sum((mask >> side & 1) << sides[side] for side in range(SIDES)) for mask in orientations]
        if sorted(moved.tolist()) != hexes.tolist() or set(masks) != set(orientations):
            continue
        places = np.arange(size)
        places[area.ravel()] = moved[:, 0] * width + moved[:, 1]
        pieces = np.array([*map(orientations.index, masks), len(masks)])
        placing, passing = (pieces[:, None] * size + places).ravel(), pass_action + np.arange(2)
        all_places.append(places)
        all_planes.append([*sides, *range(SIDES, planes)])
        all_actions.append(np.hstack([placing, passing, pass_action + 2 + places])[:num_actions])
    return Symmetries(observation_shape, np.array(all_places), np.array(all_planes), np.array(all_actions))
