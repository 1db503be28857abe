"""The solver as a player."""

import json
from pathlib import Path

import numpy as np
import pytest
from agent_trials import VARIANTS, check_plays_by_position_and_seed, choices, marked

from chaoszoo import InputError, Position, make_agent, make_game, solve
from chaoszoo.evaluate import evaluate
from chaoszoo.evaluate.exact.suite import SUITES

SOLVED = [json.loads(line) for line in (Path(__file__).parents[2] / "vectors/solved.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", SOLVED, ids=lambda case: case["board"])
def test_plays_a_best_move_under_every_seed(case):
    position = solve(case["board"], six_wins=case.get("six_wins", True)).position
    actions = make_agent("solver").act_batch(position.as_positions()[[0] * 16], np.arange(16))
    assert {case["action_values"][str(action)] for action in actions} == {case["value"]}


@pytest.mark.parametrize("seat", [0, 1], ids=["Order", "Chaos"])
@pytest.mark.parametrize("opponent", ["pretrained:1", "heuristic"])
def test_keeps_the_value_of_the_empty_board(opponent, seat):
    position, players = marked("." * 36), [make_agent(opponent, seed=1)] * 2
    players[seat] = make_agent("solver", seed=1)
    while not position.finished:
        position.play(players[position.player].act(position))
    value = np.subtract(*position.view().scores)
    assert value <= 15 if seat else value >= 15


def test_is_exact_from_28_blanks():
    problems = [problem for problem in SUITES["2"].problems if 25 <= problem.blanks <= 28]
    for problem in problems[::10]:
        position = Position(make_game("order_and_chaos"), problem.moves)
        values = dict(zip(position.legal_actions(), problem.values, strict=True))
        assert values[make_agent("solver", seed=0).act(position)] == max(problem.values)


@pytest.mark.parametrize("agent", ["solver:1000", "solver"])
def test_finishes_a_five_early_in_the_round(agent):
    assert choices(make_agent(agent), marked("...... .XXXX. ...... ...... ...... O....O"), 4) <= {"Xa2", "Xf2"}


def test_plays_its_own_role_in_the_second_round():
    case = SOLVED[3]
    second = Position(make_game("order_and_chaos"), [0, 1, 2, 3, 4, *marked(case["board"]).actions])
    assert case["action_values"][str(make_agent("solver").act(second))] == case["value"]


@pytest.mark.parametrize("nodes", [1, 500])
@pytest.mark.parametrize("variant", VARIANTS[:2], ids=["match", "round"])
def test_moves_depend_on_the_position_and_the_seed_alone(variant, nodes):
    check_plays_by_position_and_seed(make_agent(f"solver:{nodes}"), make_game(variant[0], **variant[1]))


def test_stops_a_threat_long_before_it_can_solve_the_board():
    position = marked("...... ...... .XXX.. ...... ...... ......")
    assert not solve(position, nodes=300).exact
    for move in choices(make_agent("solver:300"), position):
        assert move in {"Oa3", "Oe3", "Of3"}


def test_a_small_budget_beats_the_heuristic():
    assert evaluate("solver:30000", ["heuristic"], game="order_and_chaos", games=40).matchups[0].score >= 0.7


def test_refuses_another_game_and_an_empty_budget():
    with pytest.raises(InputError, match="Order and Chaos only"):
        make_agent("solver").act(Position(make_game("noise_and_spiral")))
    with pytest.raises(InputError, match="nodes must be"):
        make_agent("solver:0")
