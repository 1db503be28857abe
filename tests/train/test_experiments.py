"""Runs that can be compared, logged, requeued and averaged."""

import csv
import ctypes
import math
import os
import re
import signal
import statistics
import sys
from pathlib import Path

import pytest
import torch
from training import TINY, TINY_STEPS, as_flags, logged, metrics, same_weights
from users_networks import Everything

import chaoszoo
from chaoszoo.agents import read_info
from chaoszoo.cli import main
from chaoszoo.train import resume, train


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*arguments, **settings):
    return main(["train", "order_and_chaos", *map(str, arguments), *as_flags(TINY | settings)])


def scored_at(run, opponent="random"):
    with Path(run, "metrics.csv").open() as file:
        return [int(row["steps"]) for row in csv.DictReader(file) if row[f"score/{opponent}"]]


def test_runs_save_and_score_at_the_same_steps_against_the_opponents_that_they_name():
    settings = {"save_steps": 150, "evaluation_games": 2, "evaluate_against": '["random","mcts:2"]'}
    assert command("--steps", 500, "--seeds", 3, 4, "--out", "runs", save_seconds=0, **settings) == 0
    for run in ("runs/seed_3", "runs/seed_4"):
        saved = sorted(read_info(file).steps for file in Path(run, "checkpoints").iterdir())
        assert saved == scored_at(run) == scored_at(run, "mcts:2") == [192, 320, 512]
        assert "score/heuristic" not in metrics(run)
    assert not same_weights("runs/seed_3/final.safetensors", "runs/seed_4/final.safetensors")


def test_the_table_the_callback_and_tensorboard_get_the_same_figures():
    rows = []
    train("order_and_chaos", "run", steps=4 * TINY_STEPS, on_iteration=rows.append, **TINY | {"evaluation_games": 2})
    table, events = metrics("run"), logged("run")
    assert table.pop("steps") == [row["steps"] for row in rows] == [TINY_STEPS * n for n in (1, 2, 3, 4)]
    assert table.keys() == events.keys()
    for name, column in table.items():
        assert column == pytest.approx(events[name], rel=1e-5)
        assert column == pytest.approx([row[name] for row in rows if name in row], rel=1e-5)


def test_a_callback_that_gives_a_count_stops_nothing_and_one_that_raises_loses_no_save():
    final = train("order_and_chaos", "whole", steps=3 * TINY_STEPS, on_iteration=len, **TINY)
    assert read_info(final).steps == 3 * TINY_STEPS
    with pytest.raises(ZeroDivisionError):
        train("order_and_chaos", "run", steps=3 * TINY_STEPS, save_seconds=0, on_iteration=lambda _: 1 / 0, **TINY)
    with Path("run/metrics.csv").open("a") as file:
        file.write("128,0.2")  # as a kill in mid-line leaves it
    assert same_weights(resume("run"), final)
    assert metrics("run")["loss/policy"] == metrics("whole")["loss/policy"]


def test_one_command_line_starts_resumes_and_then_does_nothing(capsys):
    settings = TINY | {"steps": 4 * TINY_STEPS}
    whole = train("order_and_chaos", "whole", **settings)
    train("order_and_chaos", "run", resume_if_exists=True, on_iteration=lambda _: True, **settings)
    assert command("--out", "run", "--resume-if-exists", **settings) == 0
    assert same_weights("run/final.safetensors", whole)

    before = {file: file.stat().st_mtime_ns for file in Path("run").rglob("*")}
    assert command("--out", "run", "--resume-if-exists", **settings | {"threads": 2}) == 0
    assert command("--out", "run", "--resume-if-exists", **settings | {"clip": 0.3, "seed": 1}) == 2
    assert "another seed (0, not 1), clip (0.2, not 0.3)" in capsys.readouterr().err
    assert command("--resume-if-exists") == 2
    assert {file: file.stat().st_mtime_ns for file in Path("run").rglob("*")} == before


def test_no_seed_trains_if_another_would_be_refused():
    Path("runs/seed_1").mkdir(parents=True)
    Path("runs/seed_1/notes.txt").touch()
    assert command("--steps", 1, "--seeds", 0, 1, "--out", "runs") == 2
    assert command("--steps", 1, "--seeds", 0, -1, "--out", "runs") == 2
    assert not Path("runs/seed_0").exists()


def test_training_leaves_the_process_as_it_found_it(monkeypatch):
    def state():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        of_torch = torch.get_num_threads(), torch.get_rng_state().tolist(), torch.distributed.is_initialized()
        return handlers, of_torch, sys.float_info.min / 2, dict(os.environ), sys.excepthook, torch.is_grad_enabled()

    real_lookup = ctypes.CDLL.__getitem__
    monkeypatch.setattr(ctypes.CDLL, "__getitem__", lambda *args: real_lookup(*args) if args[1] != "mallopt" else 1 / 0)
    for flushing in (True, False):
        torch.set_flush_denormal(flushing)
        with torch.no_grad():
            before = state()
            train("order_and_chaos", network=Everything, steps=1, **TINY | {"ranks": 1 + flushing})
            assert state() == before


@pytest.mark.parametrize(("network", "seed"), [("graph", 0), ("graph", 1), ("resnet", 0)])
@pytest.mark.parametrize("game", ["order_and_chaos", "noise_and_spiral"])
def test_divergence_is_called_divergence(game, network, seed):
    with pytest.raises(chaoszoo.train.TrainingError, match="training diverged"):
        train(game, network=network, seed=seed, steps=10_000, learning_rate=1e6, **TINY)


def write_run(folder, rows, text=""):
    Path(folder).mkdir(parents=True)
    Path(folder, "config.toml").write_text(f'game = "order_and_chaos"\nseed = {folder[-1]}\n{text}')
    Path(folder, "metrics.csv").write_text("steps,score/random\n" + "".join(f"{a},{b}\n" for a, b in rows))


def curves(*folders):
    assert main(["curves", *folders, "--csv", "curves.csv", "--report", "curves.html", "--overwrite"]) == 0
    with Path("curves.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(("seeds", "quantile"), [(2, 12.7062), (3, 4.3027), (10, 2.2622)])
def test_a_curve_is_the_mean_in_students_interval(seeds, quantile):
    scores = [0.5 + seed**2 / 1000 for seed in range(seeds)]
    for seed, score in enumerate(scores):
        write_run(f"runs/{seed}", [(50, ""), (100, score)])
    [row], reach = curves("runs", "runs/0"), quantile * statistics.stdev(scores) / math.sqrt(seeds)
    assert (row["steps"], row["seeds"], row["interpolated"]) == ("100", str(seeds), "0")
    expected = [statistics.mean(scores) + side * reach for side in (0, -1, 1)]
    assert [float(row[name]) for name in ("mean", "low", "high")] == pytest.approx(expected, abs=1e-5)


def test_settings_are_told_apart_and_uneven_steps_are_interpolated_but_never_extended(capsys):
    write_run("a/0", [(100, 0.1), (200, 0.2), (300, 0.3)], "clip = 0.1\nthreads = 1")
    write_run("a/1", [(150, 0.4), (350, 0.8)], "clip = 0.1")
    write_run("b/0", [(100, 0.9)], "clip = 0.3")
    found = [[row[name] for name in ("setting", "steps", "mean", "interpolated")] for row in curves("a", "b")]
    assert found == [["clip=0.1", "200", "0.35", "1"], ["clip=0.1", "300", "0.5", "1"], ["clip=0.3", "100", "0.9", "0"]]
    assert re.search(r"clip=0.1 +2 +300 +random +50.0%", capsys.readouterr().out)


def test_one_seed_twice_is_two_settings_and_names_stay_text():
    for parent in ("a", "<script>"):
        write_run(f"{parent}/0", [(100, 0.5)])
    Path("a/0/metrics.csv").write_text("\ufeffsteps,=1+1\r\n\r\n100,0.5\r\n", newline="")
    found = [(row["setting"], row["tag"], row["low"]) for row in curves("a", "<script>")]
    assert found == [("folder=a", "'=1+1", ""), ("folder=<script>", "score/random", "")]
    assert "<script>" not in Path("curves.html").read_text()


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        ([(1, 1)], "nowhere", "no run in nowhere"),
        ([(1, "high")], "a", "line 2 is no row of numbers"),
        ([(2, 1), (1, 1)], "a", "line 3"),
        ([], "a", "logged nothing"),
        ([(1, 1)], "a --csv a/0/metrics.csv", "already exists"),
    ],
)
def test_bad_input_to_curves_is_explained(capsys, rows, arguments, message):
    write_run("a/0", rows)
    assert main(["curves", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
