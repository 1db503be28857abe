"""A batch's memory is small, in proportion to its games and its board, and steady."""

import tracemalloc

import numpy as np
import pytest

import chaoszoo
from chaoszoo.envs.registry import GAMES

every_game = pytest.mark.parametrize("name", list(GAMES))


@pytest.fixture(autouse=True)
def tracing():
    for name in GAMES:  # so that compiling isn't traced
        play(started(name, 1), 1)
    tracemalloc.start()
    yield
    tracemalloc.stop()


def started(name, games, **options):
    batch = chaoszoo.make_batch(name, games, seed=0, **options)
    batch.reset()
    return batch


def play(batch, steps):
    for turn in range(steps):
        batch.step(batch.positions().random_moves(turn + np.arange(batch.num_envs)))


def peak(action):
    """The most bytes that a call held at once."""
    before = tracemalloc.get_traced_memory()[0]
    tracemalloc.reset_peak()
    action()
    return tracemalloc.get_traced_memory()[1] - before


@every_game
def test_a_default_game_takes_at_most_4_kb_however_many_there_are(name):
    few, many = peak(lambda: started(name, 1000)), peak(lambda: started(name, 10_000))
    assert few <= 1000 * 4000
    assert 9 * few <= many <= 10 * few


def test_memory_grows_no_faster_than_the_canvas():
    small, large = (peak(lambda b=board: started("noise_and_spiral", 500, board=b)) for board in ("hex37", "hex271"))
    assert large / small <= 19**2 / 7**2


@every_game
def test_a_step_allocates_nothing_for_each_game(name):
    batch = started(name, 10_000)
    actions = batch.positions().random_moves(np.arange(10_000))
    assert peak(lambda: batch.step(actions)) < 10_000


@every_game
@pytest.mark.parametrize("threads", [1, 2])
def test_stepping_keeps_nothing(name, threads):
    batch = started(name, 8, threads=threads)
    play(batch, 200)
    before = tracemalloc.get_traced_memory()[0]
    play(batch, 1000)
    assert tracemalloc.get_traced_memory()[0] - before < 8000  # less than a pointer for each step
