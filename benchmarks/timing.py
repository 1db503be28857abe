"""What both sides' processes share: the way a case is timed, and the `agent_iter` loop.

A case is a function that gives an endless iterator. Each item is some work done and the seconds it took.
"""

import json
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from time import perf_counter
from typing import Any

import numpy as np

Laps = Iterator[tuple[int, float]]
Cases = Mapping[str, Callable[[], Laps]]

BATCH = 1024
SIMULATIONS = 1000  # of each search, from the empty board
TREES, GUIDED_SIMULATIONS = 256, 32  # of a guided search
OPENING = 10  # random moves before it


def rate(laps: Laps, seconds: float) -> float:
    """Work per timed second, over at least one lap and about this long in all."""
    deadline = perf_counter() + seconds
    work, spent = next(laps)
    while perf_counter() < deadline:
        more_work, more_spent = next(laps)
        work, spent = work + more_work, spent + more_spent
    return work / spent


def serve(cases: Cases) -> None:
    """Answer each line of input, `[case, seconds]`, with a line that holds its rate."""
    answers, sys.stdout = sys.stdout, sys.stderr  # some libraries print
    running: dict[str, Laps] = {}
    for line in sys.stdin:
        name, seconds = json.loads(line)
        if name not in running:
            running[name] = cases[name]()
        print(rate(running[name], seconds), file=answers, flush=True)


def agent_iter_loop(env: Any) -> Laps:
    """Whole games in PettingZoo's usual loop. The reset and the choice of moves are timed too."""
    rng = random.Random(0)
    env.reset(seed=0)
    while True:
        moves, start = 0, perf_counter()
        env.reset()
        for _agent in env.agent_iter():
            observation, _reward, terminated, truncated, _info = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                legal = np.flatnonzero(observation["action_mask"])
                env.step(int(legal[rng.randrange(len(legal))]))
                moves += 1
        yield moves, perf_counter() - start
