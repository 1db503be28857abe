import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest


@pytest.mark.parametrize("package", ["gymnasium", "pettingzoo"])
def test_the_environment_tests_beside_this_one_ran_on_the_oldest_version_allowed(package):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert f"{package}>={version(package)}" in project["dependencies"]
