"""What the examples do without their frameworks. `make test-frameworks` runs them with."""

import os
import runpy
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("example", "extra", "packages"),
    [
        ("sb3_maskable_ppo", "sb3", ["sb3_contrib"]),
        ("tianshou_ppo", "tianshou", ["tianshou"]),
        ("torchrl_ppo", "torchrl", ["tensordict", "torchrl"]),
        ("rllib_ppo", "rllib", ["ray"]),
        ("agilerl_ppo", "agilerl", ["agilerl"]),
    ],
)
def test_a_missing_extra_gets_its_install_command(example, extra, packages, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    for package in packages:
        monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(SystemExit, match=rf"pip install '\.\[{extra}\]'"):
        runpy.run_path(str(ROOT / f"examples/{example}.py"))
    assert extra in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
