"""`algorithm = "gumbel"` learns, with any network, and has all that a run of PPO has."""

import pytest
from training import SMALL, TINY, TINY_STEPS, metrics, same_weights

from chaoszoo import InputError
from chaoszoo.evaluate import evaluate
from chaoszoo.train import resume, train

GUMBEL = {"algorithm": "gumbel", "simulations": 3}


def test_order_and_chaos_is_learnt(tmp_path):
    """The bar holds for seeds 0 to 9."""
    settings = SMALL | GUMBEL | {"simulations": 4, "games": 32, "horizon": 4, "opening": 20}
    final = train("order_and_chaos", tmp_path, steps=8000, **settings)
    assert evaluate(final, "random", games=200).matchups[0].score > 0.95


@pytest.mark.parametrize(
    "settings",
    [
        {"variants": [{"rules": {"board": "hex7", "concede": True}}, {"rules": {"setup": "build", "board": "hex19"}}]},
        {"network": "resnet", "against": "heuristic", "minibatches": 8, "rules": {"board": "hex7"}},
    ],
    ids=["graph", "resnet"],
)
def test_a_run_that_stops_and_resumes_ends_as_one_that_didnt(tmp_path, settings):
    settings = {"steps": 3 * TINY_STEPS, **TINY, **GUMBEL, **settings}
    whole = train("noise_and_spiral", tmp_path / "whole", **settings)
    stopped = train("noise_and_spiral", tmp_path / "cut", on_iteration=lambda _row: True, **settings)
    assert not same_weights(whole, stopped)
    assert same_weights(whole, resume(tmp_path / "cut"))
    assert metrics(tmp_path / "cut")["loss/policy"] == metrics(tmp_path / "whole")["loss/policy"]


def test_ranks_share_its_games(tmp_path):
    train("order_and_chaos", tmp_path, steps=2 * TINY_STEPS, ranks=2, **TINY | GUMBEL)
    assert metrics(tmp_path)["steps"] == [TINY_STEPS, 2 * TINY_STEPS]


def test_divergence_and_slips_are_named(tmp_path):
    with pytest.raises(InputError, match="training diverged"):
        train("order_and_chaos", tmp_path / "a", steps=50 * TINY_STEPS, learning_rate=1e6, **TINY | GUMBEL)
    with pytest.raises(InputError, match="Did you mean 'gumbel'"):
        train("order_and_chaos", tmp_path / "b", algorithm="gumble")
    train("order_and_chaos", tmp_path / "c", steps=1, **TINY)
    with pytest.raises(InputError, match="can't change its algorithm"):
        resume(tmp_path / "c", algorithm="gumbel")
