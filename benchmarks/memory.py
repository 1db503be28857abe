"""Prints, as JSON, the bytes that batches hold and that stepping adds."""

import json
import tracemalloc

import numpy as np

import chaoszoo
from benchmarks.timing import BATCH
from chaoszoo.envs import Batch

STEPS = 300


def play(batch: Batch, steps: int) -> None:
    for step in range(steps):
        batch.step(batch.positions().random_moves(step * batch.num_envs + np.arange(batch.num_envs)))


def held(game: str, games: int, steps: int) -> tuple[int, int]:
    """The bytes that a batch holds once reset, and how many more after some steps."""
    tracemalloc.start()
    batch = chaoszoo.make_batch(game, games, seed=0)
    batch.reset()
    at_first = tracemalloc.get_traced_memory()[0]
    play(batch, steps)
    at_last = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return at_first, at_last - at_first


def measure(game: str) -> dict[str, float]:
    held(game, BATCH, 1)  # loads the kernels
    size, growth = held(game, BATCH, STEPS)
    return {"bytes": size / BATCH, "bytes_10x": held(game, 10 * BATCH, 0)[0] / (10 * BATCH), "growth": growth}


if __name__ == "__main__":
    print(json.dumps({"order": measure("order_and_chaos"), "hex37": measure("noise_and_spiral")}))
