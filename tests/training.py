"""Small runs, in this process and in real ones."""

import contextlib
import csv
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from chaoszoo.agents import read_info

TINY = {"width": 8, "hidden": 8, "depth": 1, "games": 16, "horizon": 4, "minibatches": 2}
TINY |= {"threads": 1, "device": "cpu", "evaluation_games": 0}
TINY_STEPS = TINY["games"] * TINY["horizon"]  # in an iteration
SIZELESS = {name: value for name, value in TINY.items() if name not in ("width", "hidden", "depth")}  # for fine-tuning

# The least with which a network learns to beat the random player.
SMALL = TINY | {"width": 16, "hidden": 16, "depth": 2, "games": 64, "horizon": 8, "learning_rate": 0.02}


def as_flags(settings):
    return ["--set", *(f"{name}={value}" for name, value in settings.items())]


@contextlib.contextmanager
def running(*arguments, threads=1, **options):
    """Python, in a process that ends with the block."""
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": str(threads)}
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stderr=subprocess.PIPE, text=True, env=environment, **options
    )
    with process:
        try:
            yield process
        finally:
            process.terminate()


def wait_for_steps(run, steps, process):
    """Until the run has saved at least so many."""
    deadline = time.monotonic() + 300
    while saved_steps(run) < steps:
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def saved_steps(run):
    state = run / "resume.safetensors"
    return read_info(state).steps if state.exists() else 0


def same_weights(first, second):
    ours, theirs = load_file(first), load_file(second)
    return ours.keys() == theirs.keys() and all(np.array_equal(ours[name], theirs[name]) for name in ours)


def logged(run):
    """Each TensorBoard scalar's values."""
    events = EventAccumulator(str(run)).Reload()
    return {tag: [event.value for event in events.Scalars(tag)] for tag in events.Tags()["scalars"]}


def metrics(run):
    """Each column of metrics.csv, without its blanks."""
    with Path(run, "metrics.csv").open(newline="") as file:
        columns = zip(*csv.reader(file), strict=True)
        return {name: [float(cell) for cell in cells if cell] for name, *cells in columns}
