"""Beside the library's own tests, in a venv with the lowest version of every dependency."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.version import Version

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize("requirement", PROJECT["dependencies"])
def test_the_lowest_version_allowed_is_installed(requirement):
    name, lowest = re.match(r"([\w-]+)>=([\d.]+)", requirement).groups()
    assert Version(Version(version(name)).public) == Version(lowest)


def test_tensorboard_starts():
    subprocess.run([sys.executable, "-m", "tensorboard.main", "--version"], check=True)
