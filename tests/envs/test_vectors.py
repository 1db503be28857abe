"""The specification's recorded games replay exactly, in the AEC adapter, the batch and the reference."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from reference import REFERENCES

import chaoszoo
from chaoszoo.envs import noise_and_spiral_v0, order_and_chaos_v0

GAMES = [json.loads(line) for line in (Path(__file__).parents[1] / "vectors/games.jsonl").read_text().splitlines()]
MODULES = {"order_and_chaos": order_and_chaos_v0, "noise_and_spiral": noise_and_spiral_v0}


def check(vector, movers, legal, result, paid):
    lines = "".join(",".join(map(str, actions)) + "\n" for actions in legal)
    assert "".join(map(str, movers)) == vector["movers"]
    assert [len(actions) for actions in legal] == vector["legal_counts"]
    assert zlib.crc32(lines.encode()) == vector["legal_crc32"]
    assert result == (vector["winner"], tuple(vector["scores"]), vector["reason"])
    assert paid == pytest.approx(vector["score_return"], abs=1e-6)


@pytest.mark.parametrize("number", range(len(GAMES)))
def test_a_recorded_game_replays_in_the_aec_front(number):
    vector = GAMES[number]
    env = MODULES[vector["game"]].raw_env(**vector["rules"] | {"reward": "score"})
    env.reset(seed=0)
    movers, legal, paid = [], [], 0
    for action in vector["actions"]:
        assert env.result() is None
        movers.append(env.possible_agents.index(env.agent_selection))
        legal.append(np.flatnonzero(env.last()[0]["action_mask"]))
        env.step(action)
        paid += env.rewards["player_0"]
    check(vector, movers, legal, env.result(), paid)


@pytest.mark.parametrize("number", range(len(GAMES)))
def test_a_recorded_game_replays_twice_running_in_a_batch(number):
    vector = GAMES[number]
    batch = chaoszoo.make_batch(vector["game"], num_envs=1, **vector["rules"] | {"reward": "score"})
    step = batch.reset()
    for _ in range(2):
        movers, legal, paid = [], [], 0
        for action in vector["actions"]:
            movers.append(step.player[0])
            legal.append(np.flatnonzero(step.action_mask[0]))
            step = batch.step([action])
            paid += step.rewards[0, 0]
        assert step.done[0]
        check(vector, movers, legal, batch.result(0), paid)


@pytest.mark.parametrize("number", range(len(GAMES)))
def test_a_recorded_game_replays_in_the_reference(number):
    vector = GAMES[number]
    reference = REFERENCES[vector["game"]](**vector["rules"] | {"reward": "score"})
    movers, legal, paid = [], [], 0
    for action in vector["actions"]:
        movers.append(reference.player)
        legal.append(reference.legal_actions())
        paid += reference.play(action)
    check(vector, movers, legal, reference.result, paid)
