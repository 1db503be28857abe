"""Training loses nothing, whatever happens to the process."""

import resource
import shutil
import signal
import tomllib
from pathlib import Path

import pytest
from training import TINY, TINY_STEPS, as_flags, metrics, running, same_weights, saved_steps, wait_for_steps
from users_networks import Greedy

import chaoszoo
from chaoszoo.agents import read_info
from chaoszoo.train import TrainingError, resume, train

COMMAND = ["-m", "chaoszoo", "train"]
FIXTURES = Path(__file__).parents[2] / "fixtures"


def test_a_run_stopped_in_every_way_ends_with_the_weights_of_one_that_never_was(tmp_path):
    run = tmp_path / "run"
    settings = TINY | {"steps": 150 * TINY_STEPS, "against": "random", "save_seconds": 0, "keep_checkpoints": 3}
    rules = {"board": "hex19", "setup": "random"}
    start = ["noise_and_spiral", "--out", run, "--rules", "board=hex19", "setup=random", *as_flags(settings)]

    with running(*COMMAND, *start) as process:
        wait_for_steps(run, 1, process)
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(chaoszoo.InputError, match="another process"):
            resume(run)
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        said = process.communicate()[1]
    assert process.returncode == 130
    assert f"--resume {run}" in said
    assert "Traceback" not in said

    for fatal in (signal.SIGKILL, signal.SIGTERM):
        with running(*COMMAND, "--resume", run) as process:
            wait_for_steps(run, saved_steps(run) + 3 * TINY_STEPS, process)
            process.send_signal(fatal)
            assert ("Saved" in process.communicate()[1]) == (fatal == signal.SIGTERM)
        assert process.returncode == -fatal
        assert not (run / "final.safetensors").exists()

    final = resume(run, save_seconds=1000)
    unbroken = train("noise_and_spiral", tmp_path / "unbroken", rules=rules, **settings | {"save_seconds": 1000})
    assert same_weights(final, unbroken)
    assert not list(run.rglob("*.partial"))
    for column in ("steps", "loss/policy"):
        assert metrics(run)[column] == metrics(unbroken.parent)[column]


def test_a_write_that_fails_halfway_leaves_the_last_save_whole(tmp_path):
    train("order_and_chaos", tmp_path, steps=1, **TINY)
    state = (tmp_path / "resume.safetensors").read_bytes()

    def run_out_of_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(state) // 2, len(state) // 2))

    with running(*COMMAND, "--resume", tmp_path, "--steps", 200, preexec_fn=run_out_of_room) as process:
        said = process.communicate()[1]
    assert process.returncode == 1
    assert "resume.safetensors" in said
    assert "Traceback" not in said
    assert (tmp_path / "resume.safetensors").read_bytes() == state
    assert read_info(resume(tmp_path)).steps >= 200


def test_divergence_stops_the_run_with_its_cause_and_overwrites_nothing(tmp_path):
    train("order_and_chaos", tmp_path, steps=1, **TINY | {"depth": 4, "save_seconds": 0})
    good = {file: file.read_bytes() for file in tmp_path.rglob("*.safetensors")}
    with pytest.raises(TrainingError, match=r"diverged: .* is (nan|-?inf|[\d.]+e\+)"):
        resume(tmp_path, steps=10_000, learning_rate=1e6)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.safetensors")} == good
    assert read_info(resume(tmp_path, steps=200, learning_rate=1e-3)).steps >= 200


def test_the_checkpoints_kept_are_few_and_spread_over_the_run(tmp_path):
    train("order_and_chaos", tmp_path, steps=24 * TINY_STEPS, save_seconds=0, keep_checkpoints=4, **TINY)
    iterations = sorted(read_info(file).steps // TINY_STEPS for file in (tmp_path / "checkpoints").iterdir())
    assert len(iterations) == 4
    assert iterations[0] <= 10
    assert iterations[-1] == 24


def test_a_run_killed_before_its_first_save_starts_again(tmp_path):
    whole = train("order_and_chaos", tmp_path / "whole", steps=200, **TINY)
    (tmp_path / "killed").mkdir()
    shutil.copy(tmp_path / "whole" / "config.toml", tmp_path / "killed")
    (tmp_path / "killed" / ".resume.safetensors.1.partial").write_bytes(b"half")
    assert same_weights(resume(tmp_path / "killed"), whole)


@pytest.mark.parametrize("game", ["order_and_chaos", "noise_and_spiral"])
def test_a_run_folder_of_version_1_resumes(tmp_path, game):
    run = shutil.copytree(FIXTURES / f"run_v1_{game}", tmp_path / "run")
    before = saved_steps(run)
    assert read_info(resume(run, steps=before + 1)).steps == before + TINY_STEPS


def test_a_recipe_of_version_1_keeps_the_defaults_of_version_1(tmp_path):
    """The fixture's config.toml lists every setting as that release resolved it."""
    for game in ("order_and_chaos", "noise_and_spiral"):
        then = tomllib.loads((FIXTURES / f"run_v1_{game}" / "config.toml").read_text())
        (tmp_path / "recipe.toml").write_text(f'game = "{game}"')
        given = {name: then[name] for name in [*TINY, "learning_rate", "rules"]}
        now = tomllib.loads(
            train(tmp_path / "recipe.toml", tmp_path / game, steps=1, **given).with_name("config.toml").read_text()
        )
        assert {name: now[name] for name in then} == then | {"steps": 1}


@pytest.mark.parametrize("network", ["graph", "resnet", "own"])
def test_a_run_folder_of_version_2_resumes(tmp_path, network):
    run = shutil.copytree(FIXTURES / f"run_v2_{network}", tmp_path / "run")
    before = metrics(run)["steps"]
    resume(run, steps=int(before[-1]) + 1)
    assert metrics(run)["steps"] == [*before, before[-1] + TINY_STEPS]


def test_a_run_is_judged_by_the_memory_that_is_there(tmp_path, monkeypatch):
    settings = TINY | {"steps": 1, "games": 2048, "horizon": 1, "minibatches": 1, "width": 128}
    monkeypatch.setattr("chaoszoo.host.available_memory", lambda: 2**27)
    with pytest.raises(chaoszoo.InputError, match=r"over the limit of 0\.1 GB that this machine has free"):
        train("noise_and_spiral", tmp_path / "run", **settings)
    assert not list(tmp_path.iterdir())
    assert read_info(train("noise_and_spiral", tmp_path / "run", **settings | {"minibatches": 16})).steps == 2048


@pytest.mark.parametrize("ranks", [1, 2])
def test_running_out_of_memory_is_explained_and_leaves_the_run_whole(tmp_path, ranks):
    with pytest.raises(TrainingError, match="memory ran out"):
        train("order_and_chaos", tmp_path, network=Greedy, steps=4 * TINY_STEPS, save_seconds=0, ranks=ranks, **TINY)
    assert saved_steps(tmp_path) == 2 * TINY_STEPS
    assert read_info(resume(tmp_path, games=8, horizon=2, steps=2 * TINY_STEPS + 1)).steps == 2 * TINY_STEPS + 16
