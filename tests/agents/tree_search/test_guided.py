"""The guided search, led by guides that know nothing, or exactly what a test needs."""

import json
from pathlib import Path

import numpy as np
import pytest
from agent_trials import VARIANTS, check_plays_by_position_and_seed, choices, marked

from chaoszoo import make_agent
from chaoszoo.agents import Agent
from chaoszoo.agents.tree_search.guided import MAX_SIMULATIONS, GuidedSearchAgent
from chaoszoo.envs.position import Position
from chaoszoo.envs.positions import Positions
from chaoszoo.envs.registry import make_game
from chaoszoo.errors import InputError

SOLVED = Path(__file__).parents[2] / "vectors" / "solved.jsonl"


class Guide(Agent):
    """Every legal move is as likely as the next. `worth` gives values for player_0."""

    def __init__(self, worth=lambda positions: np.zeros(len(positions))):
        super().__init__("guide")
        self.worth, self.batches = worth, []

    def assess(self, positions):
        assert not positions.finished.any()
        self.batches.append(len(positions))
        masks = positions.observe()[1]
        return masks / masks.sum(axis=1, keepdims=True), self.worth(positions) * (1 - 2 * positions.player)

    def choose(self, positions, seeds):
        return positions.random_moves(seeds)


def lead(positions):
    scores = positions.scores()
    return (scores[:, 0] - scores[:, 1]) / positions.game.score_scale


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_plays_under_every_option(name, options):
    check_plays_by_position_and_seed(GuidedSearchAgent(Guide(lead), 8), make_game(name, **options))


def test_finds_a_win_three_moves_deep():
    position = marked("""
        X O X X O O
        O X O O X X
        . O O O . .
        O X O X X O
        X . . X O X
        O O X O . O""")
    assert choices(GuidedSearchAgent(Guide(), 1000), position, seeds=4) == {"Oe3"}


def test_finds_the_best_move_in_solved_endings():
    rows = [row for row in map(json.loads, SOLVED.read_text().splitlines()) if row["board"].count(".") <= 6]
    assert len(rows) >= 5
    for row in rows:
        position = marked(row["board"], six_wins=row.get("six_wins", True))
        action = GuidedSearchAgent(Guide(), 600, seed=0).act(position)
        assert row["action_values"][str(action)] == row["value"]


@pytest.mark.parametrize("rounds", [1, 2])
def test_chaos_blocks_a_four(rounds):
    """With two rounds, Xe1 would have her move twice running: a sign that only alternated would choose it."""
    diagram = """
        X X X X . .
        O X O O X O
        X O . . O X
        O X . . X O
        X O X X O O
        O O X O X ."""
    assert choices(GuidedSearchAgent(Guide(lead), 600), marked(diagram, rounds=rounds), seeds=4) == {"Oe1"}


def test_plans_across_moves_by_one_player():
    """The builder is paid only for two particular hexes, and a search that let the rival lay the second finds none."""
    game = make_game("noise_and_spiral", board="hex7", setup="build", hexes=5)
    goal = Position(game, "b2:lay a2:lay c2:lay").view().hexes

    def has_the_row(positions):
        views = [game.view(positions.states[index : index + 1]) for index in range(len(positions))]
        return np.array([view.hexes == goal or (len(view.hexes) > 3 and {*goal} < {*view.hexes}) for view in views])

    agent = GuidedSearchAgent(Guide(has_the_row), 60)
    assert choices(agent, Position(game, "b2:lay"), seeds=4) <= {"a2:lay", "c2:lay"}


def test_one_simulation_plays_the_likeliest_legal_move():
    class Biased(Guide):
        def assess(self, positions):
            priors, values = super().assess(positions)
            priors[:, [0, 40]] = 5, 2
            return priors, values

    assert choices(GuidedSearchAgent(Biased(), 1), Position(make_game("order_and_chaos"), [0])) == {"Oe1"}


def test_never_concedes_even_when_all_is_lost():
    position = Position(make_game("noise_and_spiral", board="o o", pieces="six", concede=True, komi=100))
    assert "concede" not in choices(GuidedSearchAgent(Guide(lead), 20), position)


def test_asks_once_per_simulation_and_splits_only_a_batch_that_is_too_large(monkeypatch):
    guide, seeds = Guide(), np.arange(300)
    positions = Positions.start(make_game("order_and_chaos"), seeds)
    together = GuidedSearchAgent(guide, 5).act_batch(positions, seeds)
    monkeypatch.setattr("chaoszoo.agents.tree_search.guided._FOREST_BYTES", 2_000_000)
    assert (GuidedSearchAgent(guide, 5).act_batch(positions, seeds) == together).all()
    first = guide.batches[6]
    assert guide.batches == [300] * 6 + [first] * 6 + [300 - first] * 6


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((np.ones((1, 71)), np.zeros(1)), r"shapes \(1, 72\) and \(1,\)"),
        ((np.ones((1, 72)), np.zeros((1, 1))), r"shapes \(1, 72\) and \(1,\)"),
        ((np.ones((1, 72)), np.full(1, np.nan)), "finite"),
        ((np.full((1, 72), np.nan), np.zeros(1)), "finite"),
        ((np.full((1, 72), -1.0), np.zeros(1)), "probabilities"),
        ((np.zeros((1, 72)), np.zeros(1)), "probabilities"),
    ],
)
def test_refuses_a_bad_assessment(answer, message):
    guide = Guide()
    guide.assess = lambda positions: answer
    with pytest.raises(InputError, match=message):
        GuidedSearchAgent(guide, 3).act(Position(make_game("order_and_chaos")))


def test_refuses_a_guide_that_cannot_assess():
    with pytest.raises(InputError, match="can't guide a search"):
        GuidedSearchAgent(make_agent("heuristic"), 10)


@pytest.mark.parametrize("simulations", [0, MAX_SIMULATIONS + 1, 2.5])
def test_refuses_a_bad_number_of_simulations(simulations):
    with pytest.raises(InputError, match="simulations must be a whole number from 1 to 100,000"):
        GuidedSearchAgent(Guide(), simulations)
