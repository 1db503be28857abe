"""PPO learns, with the right signs and the mask in place. Each bar holds for seeds 0 to 6."""

import numpy as np
import pytest
from training import SMALL, TINY, TINY_STEPS, logged, same_weights

import chaoszoo
from chaoszoo.agents import read_info
from chaoszoo.envs import Positions
from chaoszoo.evaluate import evaluate
from chaoszoo.train import resume, train


def score(agent, opponent="random", **options):
    return evaluate(agent, [opponent], games=200, options=options).matchups[0].score


def test_order_and_chaos_is_learnt_in_whole_matches_where_a_player_moves_twice(tmp_path):
    final = train("order_and_chaos", tmp_path, steps=30_000, rules={"rounds": 2}, **SMALL)
    assert score(final) > 0.95


def test_noise_and_spiral_is_learnt_and_carries_over_to_another_board(tmp_path):
    final = train("noise_and_spiral", tmp_path, steps=45_000, rules={"board": "hex19"}, **SMALL)
    assert score(final) > 0.9
    assert score(final, board="hex37") > 0.9


def test_a_pass_that_wins_is_learnt_though_the_margin_pays_for_playing_on(tmp_path):
    game = chaoszoo.make_game("noise_and_spiral", board="hex19")
    settings = SMALL | {"rules": {"board": "hex19"}, "variants": [], "win_weight": 0, "finishing_weight": 5}
    agent = chaoszoo.make_agent(train(game.name, tmp_path, steps=20_000, against="random", **settings))

    positions, passing = Positions.start(game, range(2000)), game.action("pass")
    for ply in range(5):
        positions.play(positions.opening_moves(2000 * ply + np.arange(2000)))
    positions = positions[positions.observe()[1][:, passing] == 1]
    unprompted = agent.act_batch(positions, range(len(positions))) == passing
    positions.play([passing] * len(positions))
    leads = np.diff(positions.scores())[:, 0] * (2 * positions.player - 1)
    passed = agent.act_batch(positions, range(len(positions))) == passing
    assert passed[leads > 0].mean() > 0.7 > 0.2 > unprompted.mean()


def test_a_best_response_beats_its_frozen_opponent_which_no_later_change_reaches(tmp_path):
    victim = train("order_and_chaos", tmp_path / "victim", steps=1, **TINY)
    frozen = victim.read_bytes()
    run = tmp_path / "exploiter"
    final = train("order_and_chaos", run, steps=30_000, against=victim, opening=4, rules={"rounds": 2}, **SMALL)
    assert score(final, victim) > 0.9
    assert np.mean(logged(run)["games/learner_score"][-5:]) > 0.7

    victim.unlink()
    resume(run, steps=31_000)
    assert (run / "opponent.safetensors").read_bytes() == frozen


@pytest.mark.parametrize("game", ["order_and_chaos", "noise_and_spiral"])
def test_the_update_sees_the_same_masked_policy_that_chose_the_moves(tmp_path, game):
    """Before the one step of each iteration the ratio must be 1. Without the mask it would be far less."""
    train(game, tmp_path, steps=3 * TINY_STEPS, **TINY | {"minibatches": 1, "precision": "float32"})
    assert logged(tmp_path)["policy/kl"] == pytest.approx([0, 0, 0], abs=1e-6)


@pytest.mark.parametrize("threads", [1, 2])
def test_the_seed_decides_the_weights_whenever_the_run_saves(tmp_path, threads):
    def run(name, **settings):
        return train(
            "noise_and_spiral", tmp_path / name, steps=2 * TINY_STEPS, **TINY | {"threads": threads} | settings
        )

    first = run("first", seed=1)
    assert same_weights(first, run("again", seed=1, save_seconds=0, evaluation_games=2 if threads == 1 else 0))
    assert not same_weights(first, run("other", seed=2))


def test_fine_tuning_starts_from_a_checkpoints_weights_and_sizes_on_other_rules(tmp_path):
    first = train("noise_and_spiral", tmp_path / "first", steps=200, **TINY)
    settings = {name: value for name, value in TINY.items() if name not in ("width", "hidden", "depth")}
    rules = {"board": "hex19", "setup": "build", "pieces": "three"}
    second = train(
        "noise_and_spiral", tmp_path / "second", steps=1, start_from=first, rules=rules, learning_rate=0, **settings
    )
    assert same_weights(first, second)
    assert read_info(second).game == chaoszoo.make_game("noise_and_spiral", **rules)


@pytest.mark.parametrize(
    "rules",
    [
        {"board": "o o", "max_moves": 2},
        {"board": "hex7", "setup": "random", "concede": True, "komi": 3},
        {"board": "hex271", "max_moves": 3},
    ],
    ids=["smallest", "random", "largest"],
)
def test_odd_games_train_to_finite_weights(tmp_path, rules):
    agent = chaoszoo.make_agent(train("noise_and_spiral", tmp_path, steps=100, rules=rules, **TINY))
    probabilities, values = agent.assess(Positions.start(agent.game, [0]))
    assert probabilities.sum() == pytest.approx(1, abs=1e-4)
    assert -1 <= values[0] <= 1


def test_an_opponent_plays_at_full_precision_whatever_the_learner_does(tmp_path, monkeypatch):
    (tmp_path / "torch_policy.py").write_text(
        "import torch\n"
        "def first(observations, masks):\n"
        "    return (torch.tensor(masks).float() @ torch.eye(72)).numpy().argmax(1)  # NumPy has no bfloat16\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    final = train(
        "order_and_chaos", tmp_path / "run", steps=1, against="torch_policy:first", precision="bfloat16", **TINY
    )
    assert read_info(final).steps == TINY_STEPS


def test_the_checkpoint_behind_a_searching_opponent_is_frozen_too(tmp_path):
    guide = train("order_and_chaos", tmp_path / "guide", steps=1, **TINY)
    train("order_and_chaos", tmp_path / "run", steps=1, against=f"search:2:{guide}", **TINY)
    guide.unlink()
    assert read_info(resume(tmp_path / "run", steps=TINY_STEPS + 1)).steps == 2 * TINY_STEPS
