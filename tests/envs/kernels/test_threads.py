"""A batch's threads change no result, end with it, and survive forks, spawns and other threads."""

import concurrent.futures
import gc
import subprocess
import sys
import textwrap
import threading
import time

import numpy as np
import pytest

import chaoszoo

PLAY = """
import zlib
import numpy as np
import chaoszoo

def started(threads):
    batch = chaoszoo.make_batch("order_and_chaos", 500, seed=0, threads=threads)
    batch.reset()
    play(batch)
    return batch

def play(batch, between=lambda: None):
    checksum = 0
    for turn in range(60):
        for array in batch.step(batch.positions().random_moves(turn + np.arange(500))):
            checksum = zlib.crc32(array, checksum)
        between()
    return checksum
"""


@pytest.fixture
def many_cores(monkeypatch):
    """A batch starts no more threads than there are cores."""
    monkeypatch.setattr("chaoszoo.envs.kernels.worker_pool.usable_cores", lambda: 8)


def run_script(tmp_path, body):
    script = tmp_path / "script.py"
    script.write_text(f"{PLAY}\nif __name__ == '__main__':\n{textwrap.indent(textwrap.dedent(body), '    ')}")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr


def random_moves(batch, turn):
    return batch.positions().random_moves(turn * batch.num_envs + np.arange(batch.num_envs))


def workers():
    gc.collect()
    return sum(thread.name == "chaoszoo" for thread in threading.enumerate())


@pytest.mark.parametrize(("games", "threads"), [(1, 2), (5, 8), (333, 2), (333, 5)])
def test_any_number_of_threads_gives_the_same_games(new_batch, many_cores, games, threads):
    alone, shared = (new_batch(games, seed=3, threads=count, keep_final=True) for count in (1, threads))
    alone.reset(), shared.reset()
    for turn in range(80):
        actions = random_moves(alone, turn)
        assert all(map(np.array_equal, alone.step(actions), shared.step(actions)))
        assert np.array_equal(alone.final_positions().states, shared.final_positions().states)
        if turn == 40:
            time.sleep(0.02)  # long enough for the workers to fall asleep


def test_an_illegal_move_in_any_threads_share_is_found(many_cores):
    batch = chaoszoo.make_batch("order_and_chaos", 64, threads=4)
    batch.reset()
    batch.step(np.zeros(64, int))
    for culprit in range(64):
        with pytest.raises(chaoszoo.IllegalMoveError, match=f"game {culprit}:"):
            batch.step((np.arange(64) != culprit).astype(int))
    assert (batch.positions().ply == 1).all()


def test_workers_start_with_the_first_step_and_end_with_the_batch(many_cores):
    before = workers()
    batch = chaoszoo.make_batch("order_and_chaos", 64, threads=3)
    batch.reset()
    assert workers() == before
    batch.step(random_moves(batch, 0))
    assert workers() == before + 2
    del batch
    assert workers() == before


def test_there_are_no_more_threads_than_cores(many_cores):
    before = workers()
    batch = chaoszoo.make_batch("order_and_chaos", 64, threads=256)
    batch.step(batch.reset().action_mask.argmax(1))
    assert workers() == before + 7


def test_two_callers_of_one_batch_take_turns(many_cores):
    batch = chaoszoo.make_batch("order_and_chaos", 2000, threads=2)
    batch.reset()

    def is_accepted(square):
        try:
            batch.step(np.full(2000, square))
        except chaoszoo.IllegalMoveError:
            return False
        return True

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        accepted = sum(pool.map(is_accepted, np.repeat([0, 2, 15, 17], 8)))
    assert accepted == 4
    assert (batch.positions().ply == 4).all()


def test_a_running_batch_goes_on_in_forked_and_spawned_processes(tmp_path):
    run_script(
        tmp_path,
        """
        import multiprocessing, os

        expected, batch = play(started(1)), started(2)
        if hasattr(os, "fork"):
            if not os.fork():  # while the worker is still watching for the next step
                agrees = play(batch) == expected
                del batch
                os._exit(0 if agrees else 1)
            assert os.wait()[1] == 0
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            assert pool.apply(play, (batch,)) == expected
        assert play(batch) == expected  # and the process ends with its worker still there
        """,
    )


def test_a_batch_steps_between_the_work_of_torchs_threads(tmp_path):
    run_script(
        tmp_path,
        """
        import torch

        torch.set_num_threads(2)
        ones = torch.ones(128, 128)

        def multiply():
            assert (ones @ ones)[0, 0] == 128

        assert play(started(2), multiply) == play(started(1))
        assert torch.get_num_threads() == 2
        """,
    )
