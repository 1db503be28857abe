"""Tic-tac-toe as a `Game`."""

from dataclasses import dataclass

import numpy as np

from chaoszoo import InputError
from chaoszoo.envs import Game, Symmetries
from chaoszoo.envs.coordinates import named_place, place_name
from chaoszoo.envs.drawing.sketch import INK, Sketch
from chaoszoo.envs.game import Plane
from tic_tac_toe import kernels


@dataclass(frozen=True)
class Options:
    """It has none."""


@dataclass(frozen=True)
class View:
    board: str


class TicTacToe(Game):
    name, title, encoding_version = "tic_tac_toe", "Tic-tac-toe", 0
    planes = (Plane("mine"), Plane("theirs"))
    stages_are_rounds, default_opening = False, 1
    options_type, kernels = Options, kernels
    reasons = {kernels.THREE: "three", kernels.FULL: "full"}  # noqa: RUF012
    refusals = {kernels.MARKED: "that square is already marked"}  # noqa: RUF012
    canvas, num_actions, score_scale, state_size = (3, 3), 9, 1, kernels.STATE.itemsize
    tables = np.array([(9,)], kernels.RULES).view(np.uint8).reshape(1, -1)

    def action_to_text(self, action):
        return place_name(self.checked_action(action), 3)

    def text_to_action(self, text):
        if (square := named_place(text.lower(), self.canvas)) is None:
            raise InputError(f"{text!r} is not a move. Write a square from a1 to c3.")
        return square

    def find_symmetries(self):
        turns = np.array([np.rot90(np.arange(9).reshape(3, 3), turn).ravel() for turn in range(4)])
        return Symmetries(self.observation_shape, turns, np.tile([0, 1], (4, 1)), turns)

    def view(self, state):
        xs, os = state.view(kernels.STATE)[0, 0]["marks"]
        return View("".join("X" if xs >> at & 1 else "O" if os >> at & 1 else "." for at in range(9)))

    def to_text(self, state):
        return "\n".join(self.view(state).board[row : row + 3] for row in (0, 3, 6))

    def draw(self, view, names):
        sketch = Sketch(180, 180)
        for square, mark in enumerate(view.board):
            sketch.write(30 + 30j + 60 * complex(square % 3, square // 3), mark, 40, INK)
        return sketch.finish()
