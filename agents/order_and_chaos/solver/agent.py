"""The solver as a player."""

import numpy as np

from chaoszoo.agents.order_and_chaos.solver.boards import marks_on
from chaoszoo.agents.order_and_chaos.solver.search import Limits, Search
from chaoszoo.envs.positions import Actions, Positions, Seeds


def choose(positions: Positions, seeds: Seeds, nodes: int) -> Actions:
    """Play for the most points in each round, which is also best for a match of two.

    Where `nodes` don't prove the value, the move is the one with the best guarantee that they could prove.
    The seed picks the symmetry in which the board is seen, and so breaks ties.
    """
    game, actions = positions.game, np.empty(len(positions), np.int64)
    for index, seed in enumerate(seeds.tolist()):
        images = game.symmetries.action_images[seed % len(game.symmetries)].tolist()
        marks = [images[mark] for mark in marks_on(game.view(positions.states[index : index + 1]).board)]
        search = Search(game.settings.six_wins, Limits(nodes))  # a fresh table, or earlier games would count
        action = search.narrow(marks).action
        actions[index] = images.index(search.root_action if action is None else action)
    return actions
