"""Time iterations of each game's recipe, in each precision and thread count by turns, and say where the time goes."""

import argparse
import statistics
import time

import torch

from chaoszoo.agents.networks.sparse_sum import SparseSum
from chaoszoo.envs.registry import GAMES
from chaoszoo.evaluate.reports.text import format_table
from chaoszoo.train import ppo
from chaoszoo.train.config import load_config
from chaoszoo.train.learner import Learner
from chaoszoo.train.runs import machine
from chaoszoo.train.runs.ranks import Ranks

PARTS = ("gradients", "acting", "optimiser", "environment")
WARM_UP = 3


def make_learner(game: str, precision: str, compiled: bool) -> Learner:
    learner = Learner(load_config(game, precision=precision), None, Ranks("cpu"))
    started = time.perf_counter()
    if compiled:
        # It can't trace the sparse sums, which reach into NumPy.
        SparseSum.__call__ = torch.compiler.disable(SparseSum.__call__)
        for block in learner.network.blocks:
            block.compile(dynamic=True)
    with machine.tuned(1):
        for _ in range(WARM_UP):
            learner.iterate(ppo.iterate)
    if compiled:
        print(f"{game}: compiling took {time.perf_counter() - started:.0f} s")
    return learner


def measure(game: str, rounds: int, try_compiling: bool) -> list[list[str]]:
    cases = [("float32", 1, False), ("bfloat16", 1, False), ("bfloat16", 2, False)]
    cases += [("bfloat16", 1, True)] * try_compiling
    learners = {case: make_learner(game, case[0], case[2]) for case in cases}
    runs: dict[tuple[str, int, bool], list[dict[str, float]]] = {case: [] for case in cases}
    for _ in range(rounds):
        for case, learner in learners.items():
            with machine.tuned(case[1]):
                runs[case].append(learner.iterate(ppo.iterate))

    def median(case: tuple[str, int, bool], name: str) -> float:
        return statistics.median(metrics[f"time/{name}"] for metrics in runs[case])

    return [
        [
            game,
            case[0] + ", compiled" * case[2],
            str(case[1]),
            f"{median(case, 'samples_per_second'):,.0f}",
            *(f"{median(case, part):.0%}" for part in PARTS),
        ]
        for case in cases
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--compile", action="store_true", help="also try torch.compile, which needs a C++ compiler")
    arguments = parser.parse_args()
    rows = [row for game in GAMES for row in measure(game, arguments.rounds, arguments.compile)]
    print(format_table([["game", "precision", "threads", "samples/s", *PARTS], *rows]))
