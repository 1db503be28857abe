"""Games to hold the contract against, and a random player that sees only the mask."""

import functools
import importlib

import numpy as np
import pytest

import chaoszoo

SETUPS = {
    "order_and_chaos": ("order_and_chaos", {}),
    "one_round": ("order_and_chaos", {"rounds": 1, "six_wins": False, "reward": "score"}),
    "noise_and_spiral": ("noise_and_spiral", {"board": "hex19"}),
    "built": ("noise_and_spiral", {"board": "hex7", "setup": "build", "concede": True, "ko": False, "komi": -0.5}),
    "random": ("noise_and_spiral", {"board": "hex19", "setup": "random", "matching": "edges", "reward": "score"}),
}


@pytest.fixture(params=list(SETUPS))
def setup(request):
    """A game's name and options."""
    return SETUPS[request.param]


@pytest.fixture
def new_env(setup):
    name, options = setup
    return functools.partial(importlib.import_module(f"chaoszoo.envs.{name}_v0").env, **options)


@pytest.fixture
def new_raw_env(setup):
    name, options = setup
    return functools.partial(importlib.import_module(f"chaoszoo.envs.{name}_v0").raw_env, **options)


@pytest.fixture
def new_batch(setup):
    name, options = setup
    return functools.partial(chaoszoo.make_batch, name, **options)


@pytest.fixture
def pick():
    """A random legal action for a mask, or one for each of an array of masks."""
    rng = np.random.default_rng(0)
    return lambda mask: (mask * (1 + rng.random(mask.shape))).argmax(-1)
