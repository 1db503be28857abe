"""The Gymnasium adapter, with the opponent inside."""

import copy
import json
import pickle
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import chaoszoo
from chaoszoo import IllegalMoveWarning, InputError
from chaoszoo.agents.policies import PolicyAgent

ORDER, NOISE = "chaoszoo/OrderAndChaos-v0", "chaoszoo/NoiseAndSpiral-v0"
IDS = {"order_and_chaos": ORDER, "noise_and_spiral": NOISE}
VECTORS = [json.loads(line) for line in (Path(__file__).parents[2] / "vectors/games.jsonl").read_text().splitlines()]

both_games = pytest.mark.parametrize("env_id", IDS.values())


def lowest(observations, masks):
    return masks.argmax(1)


def finish(env):
    """Play the lowest legal action to the end, and give every step."""
    steps = [env.step(env.action_masks().argmax())]
    while not steps[-1][2]:
        steps.append(env.step(env.action_masks().argmax()))
    return steps


@both_games
def test_it_passes_gymnasiums_checker_without_a_warning(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", IllegalMoveWarning)
        check_env(gymnasium.make(env_id, render_mode="rgb_array"), skip_render_check=True)


@pytest.mark.parametrize("seat", [0, 1])
def test_recorded_games_replay_from_either_seat(seat):
    """They hold double moves, built boards, concessions, wins on the last square and losses to the opponent's move."""
    for vector in VECTORS:
        moves = list(zip(map(int, vector["movers"]), vector["actions"], vector["legal_counts"], strict=True))
        if seat not in [mover for mover, _, _ in moves]:
            continue
        replies = iter([action for mover, action, _ in moves if mover != seat])
        opponent = PolicyAgent(lambda observations, masks, replies=replies: [next(replies)])
        env = gymnasium.make(IDS[vector["game"]], opponent=opponent, seat=seat, **vector["rules"] | {"reward": "score"})
        (observation, info), paid, over = env.reset(), 0.0, False
        for _, action, legal in (move for move in moves if move[0] == seat):
            assert not over and info["outcome"] == 0 and env.result() is None
            assert info["action_mask"].sum() == legal
            assert (env.action_masks() == info["action_mask"]).all()
            observation, reward, over, truncated, info = env.step(action)
            assert not truncated
            paid += reward
        assert over and observation in env.observation_space and not info["action_mask"].any()
        assert env.result() == (vector["winner"], tuple(vector["scores"]), vector["reason"])
        assert paid == pytest.approx(vector["score_return"] * (1 - 2 * seat), abs=1e-6)
        assert info["outcome"] == {seat: 1, 1 - seat: -1, None: 0}[vector["winner"]]


@both_games
@pytest.mark.parametrize("seat", ["player_0", "player_1"])
def test_a_loss_is_paid_in_either_seat(env_id, seat):
    env = gymnasium.make(env_id, opponent="heuristic", seat=seat)
    env.reset(seed=0)
    rewards = [step[1] for step in finish(env)]
    assert f"player_{1 - env.result().winner}" == seat
    assert rewards == [0.0] * (len(rewards) - 1) + [-1.0]


@pytest.mark.parametrize("seat", [0, 1])
def test_each_side_sees_its_own_pieces_as_mine(seat):
    seen = []

    def passer(observations, masks):
        seen.append(observations[0])
        return [env.game.action("pass")]

    env = gymnasium.make(NOISE, opponent=PolicyAgent(passer), seat=seat)
    env.reset()
    observation = env.step(env.game.action("c2:111100"))[0]
    mine, theirs = ([plane.name for plane in env.game.planes].index(name) for name in ("mine", "theirs"))
    assert np.argwhere(observation[..., mine]).tolist() == np.argwhere(seen[-1][..., theirs]).tolist() == [[1, 2]]
    assert not observation[..., theirs].any() and not seen[-1][..., mine].any()


def test_reset_never_gives_a_finished_game():
    """On two hexes, a random opponent often concedes with its first move."""
    env = gymnasium.make(NOISE, seat=0, board="o o", pieces="six", concede=True)
    for seed in range(50):
        assert env.reset(seed=seed)[1]["action_mask"].any() and env.result() is None


def test_an_opponent_who_always_concedes_is_reported():
    quitter = PolicyAgent(lambda observations, masks: [masks.shape[1] - 1])
    with pytest.raises(InputError, match="ended before your first move"):
        gymnasium.make(NOISE, opponent=quitter, seat=0, concede=True).reset()


@both_games
def test_a_seed_repeats_a_series_of_games_that_differ(env_id):
    def series():
        env, games = gymnasium.make(env_id), []
        for number in range(20):
            seat = env.reset(seed=None if number else 7)[1]["seat"]
            finish(env)
            games.append((seat, *env.position.actions))
        return games

    games = series()
    assert games == series() and len(set(games)) == 20
    assert {game[0] for game in games} == {0, 1}


@both_games
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_does(env_id, duplicate):
    env = gymnasium.make(env_id)
    env.reset(seed=1)
    env.step(env.action_masks().argmax())
    twin = duplicate(env)
    assert len(finish(twin)) == len(finish(env)) > 3
    assert twin.position.actions == env.position.actions


@pytest.mark.parametrize("seat", [0, 1])
def test_a_masked_out_action_forfeits_and_the_next_game_is_in_order(seat):
    env = gymnasium.make(ORDER, seat=seat, reward="score")
    env.reset(seed=0)
    env.step(env.action_masks().argmax())
    with pytest.warns(IllegalMoveWarning, match="the learner forfeits.*already marked"):
        _, reward, terminated, truncated, info = env.step(env.action_masks().argmin())
    assert (reward, terminated, truncated, info["outcome"], env.result().reason) == (-1, True, False, -1, "forfeit")
    assert env.reset()[1]["action_mask"].sum() == 72 - 2 * seat


def test_an_opponent_forfeits_too():
    env = gymnasium.make(ORDER, opponent=PolicyAgent(lambda observations, masks: [0], "stuck"), seat=0)
    env.reset()
    with pytest.warns(IllegalMoveWarning, match="the opponent stuck forfeits"):
        assert env.step(0)[1:3] == (1.0, True)


def test_the_learner_never_moves_for_an_opponent_who_raised():
    env = gymnasium.make(ORDER, opponent=PolicyAgent(lambda observations, masks: 1 / 0), seat=0)
    env.reset()
    with pytest.raises(ZeroDivisionError):
        env.step(0)
    with pytest.raises(InputError, match="reset"):
        env.step(1)


def test_a_new_opponent_waits_for_the_next_game():
    calls = []
    env = gymnasium.make(ORDER, seat=0)
    env.reset(seed=0)
    env.set_opponent(PolicyAgent(lambda observations, masks: calls.append(1) or masks.argmax(1)))
    finish(env)
    assert not calls
    env.reset()
    env.step(0)
    assert calls == [1] and env.position.actions == [0, 1]


def test_two_deterministic_players_finish_without_ko():
    env = gymnasium.make(NOISE, opponent=PolicyAgent(lowest), board="o o", pieces="six", ko=False, seat=1)
    env.reset()
    assert len(finish(env)) == 4 and env.result().reason == "move_limit"


def test_a_game_can_start_after_given_moves_and_an_agent_can_play_it():
    env = gymnasium.make(ORDER, seat=0, rounds=1, render_mode="ansi")
    env.reset(options={"moves": "Xa1 Oa6 Xb1 Oc5 Xc1 Of6 Xd1 Oa3"})
    assert env.render() == str(env.position)
    assert env.step(chaoszoo.make_agent("heuristic").act(env))[1:3] == (1.0, True)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"seat": 2}, "seat must be"),
        ({"seat": True}, "seat must be"),
        ({"seat": "first"}, "'player_0'"),
        ({"opponent": "heuristik"}, "Did you mean 'heuristic'"),
        ({"round": 1}, "Did you mean 'rounds'"),
    ],
)
def test_bad_arguments_are_named(keywords, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(ORDER, **keywords)


def test_bad_steps_raise_and_change_nothing():
    env = gymnasium.make(ORDER, seat=0)
    with pytest.raises(InputError, match="reset"):
        env.step(0)
    env.reset()
    for action in (72, -1, 1.0, None, "Xa1", True):
        with pytest.raises(InputError, match="from 0 to 71"):
            env.step(action)
    assert env.position.actions == []
    finish(env)
    with pytest.raises(InputError, match="reset"):
        env.step(0)
