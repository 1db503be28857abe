"""Installed outside the checkout, from a wheel or from git, the library trains and evaluates."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from training import TINY, as_flags

ROOT = Path(__file__).parents[1]
PACKAGES = ["agents", "configs", "envs", "evaluate", "train", "web"]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(folder):
    return {
        path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    }


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for name in [*PACKAGES, "src"]:
        shutil.copytree(ROOT / name, folder / name, True, shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ["pyproject.toml", "README.md"]:
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Copy the sources"]):
        run(*git, *step, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_is_whole_and_trains_and_evaluates(repository, tmp_path, source):
    # A new environment, which borrows this one's dependencies but not its link to the checkout.
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv" / "bin" / "python"
    site = next((tmp_path / "venv").glob("lib/*/site-packages"))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    wanted = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, repository, cwd=tmp_path)
        wanted = next(tmp_path.glob("*.whl"))
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    run(python, "-m", "pip", "install", *offline, wanted, cwd=tmp_path)

    assert not {path.name for path in site.iterdir()} & set(PACKAGES)
    for package in PACKAGES:
        assert files_in(site / "chaoszoo" / package) == files_in(repository / package)
    assert run(python, "-c", "import chaoszoo.envs as e; print(e.__file__)", cwd=tmp_path).startswith(str(site))

    chaoszoo = python.with_name("chaoszoo")
    run(chaoszoo, "train", "order_and_chaos", "--steps", 100, "--out", "run", *as_flags(TINY), cwd=tmp_path)
    flags = ["--against", "run/final.safetensors", "--games", 20, "--json"]
    report = json.loads(run(chaoszoo, "evaluate", "pretrained", *flags, cwd=tmp_path))
    assert report["matchups"][0]["score"] > 0.9
