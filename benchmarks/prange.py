"""Time a batch's worker pool beside Numba's own `prange`, on the same kernels and two threads."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from benchmarks.ours import NOISE, ORDER, random_actions, staggered_batch
from chaoszoo.envs import Batch
from chaoszoo.envs.kernels.compiling import inner
from chaoszoo.evaluate.reports.text import format_table

SIZES = (256, 1024, 4096)
ROUNDS, SECONDS = 7, 0.2


def step_with_prange(batch: Batch) -> Callable[[Any], None]:
    """The same two halves as `Batch.step`, with none of its checks in Python."""
    game, stepping = batch.game.kernels, batch.game.stepping
    read_rules, validate_some, step_one = game.read_rules, stepping.validate_some, stepping.step_one
    row = stepping.row

    @inner
    def validate(tables: Any, states: Any, first: int, last: int, actions: Any, refusals: Any) -> int:
        return validate_some(read_rules(tables, 0), states, first, last, row(actions, 0), row(refusals, 0))

    @inner
    def apply(tables: Any, states: Any, first: int, last: int, actions: Any, endings: Any, *outputs: Any) -> None:
        for index in range(first, last):
            step_one(read_rules(tables, 0), states, index, actions[index], 0, outputs, endings)

    @numba.njit(parallel=True)
    def step(tables, states, actions, refusals, endings, planes, masks, players, rewards, done):  # type: ignore
        half, refused = len(states) // 2, 0
        for part in numba.prange(2):
            refused += validate(tables, states, np.int64(part) * half, np.int64(part + 1) * half, actions, refusals)
        if refused:
            return
        for part in numba.prange(2):
            first = np.int64(part) * half
            apply(tables, states, first, first + half, actions, endings, planes, masks, players, rewards, done)

    return lambda actions: step(
        batch.game.tables, batch._states, actions, batch._refusals, batch._endings, *batch._step
    )


def measure(game: str, games: int) -> list[str]:
    rng, rates = np.random.default_rng(0), []
    cases = [staggered_batch(game, games, rng, threads=threads) for threads in (1, 2, 1)]
    steppers = [cases[0][0].step, cases[1][0].step, step_with_prange(cases[2][0])]
    for _ in range(ROUNDS + 1):
        for (_, shown), step in zip(cases, steppers, strict=True):
            time.sleep(0.03)  # until the last case's threads have stopped spinning
            steps, spent, deadline = 0, 0.0, time.perf_counter() + SECONDS
            while time.perf_counter() < deadline:
                actions, started = random_actions(shown.action_mask, rng), time.perf_counter()
                step(actions)
                steps, spent = steps + 1, spent + time.perf_counter() - started
            rates.append(games * steps / spent)
    alone, pool, prange = (statistics.median(rates[3 + case :: 3]) for case in range(3))
    return [game, f"{games:,}", f"{pool / alone:.2f}×", f"{prange / alone:.2f}×"]


if __name__ == "__main__":
    numba.set_num_threads(2)
    rows = [measure(game, games) for game in (ORDER, NOISE) for games in SIZES]
    print(format_table([["game", "games", "worker pool", f"prange ({numba.threading_layer()})"], *rows]))
