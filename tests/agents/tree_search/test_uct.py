"""`mcts:N` finds what a search should, under every option, and never changes."""

import signal
import sys

import pytest
from agent_trials import VARIANTS, check_plays_by_position_and_seed, choices, fingerprint, marked

from chaoszoo.agents.tree_search.uct import MAX_SIMULATIONS, TreeSearchAgent
from chaoszoo.envs.position import Position
from chaoszoo.envs.registry import make_game
from chaoszoo.errors import InputError
from chaoszoo.evaluate import evaluate


@pytest.mark.parametrize("simulations", [1, 50])
@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_plays_under_every_option(name, options, simulations):
    check_plays_by_position_and_seed(TreeSearchAgent(simulations), make_game(name, **options))


@pytest.mark.parametrize("rounds", [1, 2])
def test_chaos_blocks_a_four(rounds):
    """With two rounds, Xe1 would have her move twice running: a sign that only alternated would choose it."""
    diagram = """
        X X X X . .
        . . . . . .
        . . . . . .
        . . . . . .
        . . . . . .
        . . . . . O"""
    assert choices(TreeSearchAgent(20_000), marked(diagram, rounds=rounds), seeds=4) == {"Oe1"}


def test_takes_the_win_that_scores_most():
    """Order wins whenever she likes, and each move that she waits costs points."""
    position = marked("""
        . X X X X .
        . . . . . .
        . . . . . .
        . O O O O .
        . . . . . .
        . . . . . .""")
    assert choices(TreeSearchAgent(2000), position) <= {"Xa1", "Xf1", "Oa4", "Of4"}


def test_passes_to_win_but_not_to_lose():
    game, agent = make_game("noise_and_spiral", board="hex7", komi=-0.5), TreeSearchAgent(1000)
    assert choices(agent, Position(game, "b1:111100 pass"), seeds=4) == {"pass"}
    assert "pass" not in choices(agent, Position(game, "pass"), seeds=4)


def test_never_concedes_even_when_all_is_lost():
    position = Position(make_game("noise_and_spiral", board="o o", pieces="six", concede=True, komi=100))
    assert "concede" not in choices(TreeSearchAgent(1), position, seeds=100)


@pytest.mark.parametrize(("name", "options"), [("order_and_chaos", {}), ("noise_and_spiral", {"board": "hex19"})])
def test_more_simulations_win(name, options):
    game = make_game(name, **options)
    assert evaluate(TreeSearchAgent(500), TreeSearchAgent(20), game=game, games=20).matchups[0].score >= 0.75


@pytest.mark.parametrize(
    ("name", "options", "simulations", "expected"),
    [
        ("order_and_chaos", {}, 100, 1355671009),
        ("order_and_chaos", {}, 5000, 411058463),
        ("noise_and_spiral", {}, 1000, 1238812361),
        ("noise_and_spiral", {"board": "hex19", "setup": "build"}, 300, 4143285830),
    ],
)
def test_its_moves_are_fixed(name, options, simulations, expected):
    """People publish scores against it. If this fails, mend the change, or give the new search a new name."""
    assert fingerprint(TreeSearchAgent(simulations), make_game(name, **options), 1) == expected


@pytest.mark.parametrize("simulations", [0, -1, MAX_SIMULATIONS + 1, 2.5, "100", True])
def test_refuses_a_bad_number_of_simulations(simulations):
    with pytest.raises(InputError, match="simulations must be a whole number from 1 to 1,000,000"):
        TreeSearchAgent(simulations)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer that sends a signal")
def test_long_playouts_come_a_few_at_a_time_so_that_ctrl_c_is_seen():
    position, calls = Position(make_game("noise_and_spiral", ko=False, max_moves=10**6)), []
    sys.setprofile(lambda frame, event, _: calls.append(event == "c_call" and frame.f_code.co_name == "choose"))
    try:
        TreeSearchAgent(50).act(position)
    finally:
        sys.setprofile(None)
    assert sum(calls) >= 50


def test_ctrl_c_stops_a_move_that_would_take_minutes():
    position = Position(make_game("noise_and_spiral", board="hex271"))
    agent = TreeSearchAgent(MAX_SIMULATIONS)
    expected = TreeSearchAgent(10, seed=0).act(position)
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            agent.act(position)
    finally:
        signal.signal(signal.SIGALRM, usual)
    assert TreeSearchAgent(10, seed=0).act(position) == expected
