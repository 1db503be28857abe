"""The solver as a player."""

import numpy as np

from chaoszoo.agents.agent import Agent
from chaoszoo.agents.order_and_chaos.solver_input import check_game, marks_on
from chaoszoo.agents.order_and_chaos.solver_search import Limits, Search
from chaoszoo.envs.game import Game
from chaoszoo.envs.positions import Actions, Positions, Seeds

DEFAULT_NODES = 1_000_000


class SolverAgent(Agent):
    """Plays for the most points in each round, which is also best for a match of two.

    It is perfect wherever `nodes` are enough to prove the value. Elsewhere it plays the move with the best
    guarantee that they could prove. The seed picks the symmetry in which it sees the board, and so breaks ties.
    """

    def __init__(self, nodes: int | None = None, seed: int | None = None) -> None:
        self._limits = Limits(DEFAULT_NODES if nodes is None else nodes)
        super().__init__("solver" if nodes is None else f"solver:{nodes}", seed)

    def check(self, game: Game) -> None:
        check_game(game)

    def choose(self, positions: Positions, seeds: Seeds) -> Actions:
        game, actions = positions.game, np.empty(len(positions), np.int64)
        for index, seed in enumerate(seeds.tolist()):
            images = game.symmetries.action_images[seed % len(game.symmetries)].tolist()
            marks = [images[mark] for mark in marks_on(game.view(positions.states[index : index + 1]).board)]
            search = Search(game.settings.six_wins, self._limits)  # a fresh table, or earlier games would count
            action = search.narrow(marks).action
            actions[index] = images.index(search.root_action if action is None else action)
        return actions
