"""The shipped agents: earlier versions stay as they were, and the newest lacks the first's blind spots."""

import shutil

import numpy as np
import pytest
from training import SIZELESS

from chaoszoo import Position, make_agent, make_game
from chaoszoo.agents import NetworkAgent, read_info
from chaoszoo.agents.specs import parse_agent
from chaoszoo.envs import Positions
from chaoszoo.evaluate import evaluate, grade
from chaoszoo.train import train

ORDER, NOISE = "order_and_chaos", "noise_and_spiral"
RELEASED = {
    (ORDER, 1): "Xc2 Oc6 Xe2 Of2 Xe5 Oa1 Xb5 Of1 Xb2 Of5",
    (ORDER, 2): "Xc2 Oc6 Xe2 Od2 Xe3 Xd6 Xd3 Oa6 Xe4 Oe5",
    (ORDER, 3): "Xb2 Oa1 Xd2 Oc2 Xb3 Od1 Xb4 Ob5 Xd4 Xc5",
    (NOISE, 1): "d3:111100 e3:111010 d4:111010 e4:111010 d5:111010 e5:111010 d6:111010 e2:110110 c3:101011",
    (NOISE, 2): "e3:110110 d3:011011 e4:011110 e2:101011 f3:010111 d5:111010 d4:101110 c4:011011 c5:011101",
    (NOISE, 3): "e3:110110 d3:011011 e4:011110 e2:111001 f3:010111 c4:101011 d5:001111 c5:011101 c6:101101",
}


@pytest.mark.parametrize(("name", "version"), RELEASED)
def test_each_version_plays_as_it_was_released(name, version):
    agent, position = make_agent(f"pretrained:{version}"), Position(make_game(name))
    moves = RELEASED[name, version].split()
    for seed in range(len(moves)):
        position.play(agent.act_batch(position.as_positions(), [seed])[0])
    assert position.moves() == moves


def test_the_taught_version_makes_more_best_moves_than_the_one_of_self_play():
    assert grade("pretrained:3").best_share > grade("pretrained:2").best_share + 0.01


@pytest.mark.parametrize("name", [ORDER, NOISE])
def test_the_second_version_and_a_copy_of_its_file_draw_among_the_moves_within_a_fifth_of_the_likeliest(tmp_path, name):
    game = make_game(name)
    copy = shutil.copy(parse_agent("pretrained:2").checkpoint(game), tmp_path / "copy.safetensors")
    agent, positions, shares = make_agent("pretrained:2", 0), Positions.start(game, range(16)), np.zeros((1, 1))
    while not (close_calls := ((shares > 0.81) & (shares < 0.99)).any(1)).any():
        positions.play(agent.act_batch(positions))
        probabilities = agent.assess(positions)[0]
        shares = probabilities / probabilities.max(1, keepdims=True)
    repeated, shares, seeds = positions[[close_calls.argmax()] * 64], shares[close_calls.argmax()], np.arange(64)

    actions = agent.act_batch(repeated, seeds)
    assert set(actions) == set(np.flatnonzero(shares >= 0.8))
    assert (make_agent(copy).act_batch(repeated, seeds) == actions).all()
    assert shares[NetworkAgent.load(copy, tolerance=0).act_batch(repeated, seeds)].min() > 0.999


def test_training_does_not_pass_the_tolerance_on(tmp_path):
    tuned = train("order_and_chaos", tmp_path, steps=1, start_from="pretrained:2", **SIZELESS)
    assert read_info(tuned).tolerance is None


def test_fine_tuning_by_default_keeps_what_the_weights_knew(tmp_path):
    settings = {"steps": 12_000, "threads": 1, "evaluation_games": 0}
    tuned = train("order_and_chaos", tmp_path / "run", start_from="pretrained:1", **settings)
    assert evaluate(tuned, "heuristic", games=60).matchups[0].score > 0.8


@pytest.mark.parametrize("rules", [{"pieces": ["100100", "110000", "101000"]}, {"pieces": ["110000"]}])
def test_it_beats_the_heuristic_with_narrow_pieces(rules):
    report = evaluate("pretrained", "heuristic", game="noise_and_spiral", options=rules, games=60)
    assert report.matchups[0].score > 0.6


def test_it_passes_when_that_wins():
    game = make_game("noise_and_spiral")
    positions, offered = Positions.start(game, range(100)), []
    for ply in range(20):
        positions.play(positions.opening_moves(100 * ply + np.arange(len(positions))))
        positions = positions[~positions.finished]
        passed = Positions(game, positions.states.copy())
        passed.play(np.full(len(passed), game.action("pass")))
        passed = passed[~passed.finished]
        ahead = passed.scores()[np.arange(len(passed)), passed.player] > passed.scores().mean(1)
        offered.extend(make_agent("pretrained").act_batch(passed[ahead], np.arange(ahead.sum())))
    assert len(offered) > 200 and offered.count(game.action("pass")) > 0.99 * len(offered)


def test_it_builds_varied_boards():
    builder, boards = make_agent("pretrained", seed=0), set()
    for _ in range(12):
        position = Position(make_game("noise_and_spiral", setup="build"))
        while position.player == 0:
            position.play(builder.act(position))
        boards.add(frozenset(position.actions))
    assert len(boards) > 6
