"""The turns and mirrorings that keep both the board and the set of pieces."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from chaoszoo.envs.noise_and_spiral.layout import SIDES, STEPS
from chaoszoo.envs.symmetries import Symmetries

if TYPE_CHECKING:
    from chaoszoo.envs.noise_and_spiral.game import NoiseAndSpiral


def find_symmetries(game: "NoiseAndSpiral") -> Symmetries:
    hexes, size = np.argwhere(game.area), game.area.size
    all_places, all_planes, all_actions = [], [], []
    for direction, turn in itertools.product((1, -1), range(SIDES)):
        sides = [(turn + direction * side) % SIDES for side in range(SIDES)]
        # A step down a column crosses side 1, and a step along a row crosses side 0.
        moved = hexes @ np.array([STEPS[sides[1]], STEPS[sides[0]]])
        moved -= moved.min(axis=0)
        masks = [sum((mask >> side & 1) << sides[side] for side in range(SIDES)) for mask in game.orientations]
        if sorted(moved.tolist()) != hexes.tolist() or set(masks) != set(game.orientations):
            continue
        places = np.arange(size)
        places[game.area.ravel()] = moved[:, 0] * game.canvas[1] + moved[:, 1]
        pieces = np.array([*map(game.orientations.index, masks), len(masks)])
        placing, passing = (pieces[:, None] * size + places).ravel(), game.pass_action + np.arange(2)
        all_places.append(places)
        all_planes.append([*sides, *range(SIDES, len(game.planes))])
        all_actions.append(np.hstack([placing, passing, game.pass_action + 2 + places])[: game.num_actions])
    return Symmetries(game.observation_shape, np.array(all_places), np.array(all_planes), np.array(all_actions))
