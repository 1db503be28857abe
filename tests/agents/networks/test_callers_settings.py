"""A network plays alike whatever the caller has told torch, and in a forked process."""

import contextlib
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from training import TINY, same_weights

from chaoszoo import make_agent, make_game
from chaoszoo.envs import Positions
from chaoszoo.train import train


@contextlib.contextmanager
def doubles():
    torch.set_default_dtype(torch.float64)
    try:
        yield
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


SETTINGS = {"autocast": lambda: torch.autocast("cpu"), "float64": doubles, "no_grad": torch.no_grad}


@pytest.mark.parametrize("network", ["graph", "resnet"])
@pytest.mark.parametrize("name", ["order_and_chaos", "noise_and_spiral"])
def test_the_callers_settings_change_nothing(tmp_path, name, network):
    settings = TINY | {"network": network, "steps": 100, "precision": "float32"}
    plain, positions = train(name, tmp_path / "plain", **settings), Positions.start(make_game(name), range(4))
    positions.play(positions.opening_moves(range(4)))
    expected = make_agent(plain).assess(positions)
    for label, setting in SETTINGS.items():
        with setting():
            assert all(map(np.array_equal, make_agent(plain).assess(positions), expected)), label
            assert same_weights(train(name, tmp_path / label, **settings), plain), label
        shutil.rmtree(tmp_path / label)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_network_plays_in_workers_forked_from_a_process_with_torchs_threads():
    code = """
import signal, chaoszoo, gymnasium, torch

torch.set_num_threads(2)
torch.ones(1000, 1000).exp()
chaoszoo.make_agent("pretrained").act(chaoszoo.Position(chaoszoo.make_game("noise_and_spiral")))
signal.alarm(120)
settings = {"vectorization_mode": "async", "vector_kwargs": {"context": "fork"}, "opponent": "pretrained", "seat": 0}
envs = gymnasium.make_vec("chaoszoo/NoiseAndSpiral-v0", 2, **settings)
envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))
envs.close()
assert torch.get_num_threads() == 2
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=600)
