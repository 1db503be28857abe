"""What the batch adapter promises, in every game."""

import copy
import pickle

import numpy as np
import pytest

from chaoszoo import IllegalMoveError, IllegalMoveWarning, InputError, make_batch


def frozen(step):
    return [np.asarray(array).tobytes() for array in step]


def after(batch, moves, pick):
    step = batch.reset()
    for _ in range(moves):
        step = batch.step(pick(step.action_mask))
    return step


def test_the_arrays_have_their_documented_form(new_batch, new_env, pick):
    batch, space = new_batch(3, seed=0), new_env().observation_space("player_0")
    assert not batch.reset().done.any() and batch.result(0) is None
    step = after(batch, 2, pick)
    assert {name: (array.shape, array.dtype) for name, array in step._asdict().items()} == {
        "observation": ((3, *space["observation"].shape), np.int8),
        "action_mask": ((3, *space["action_mask"].shape), np.int8),
        "player": ((3,), np.int8),
        "rewards": ((3, 2), np.float32),
        "done": ((3,), np.bool_),
    }


def test_a_finished_game_restarts_in_the_same_step_and_its_result_stays_readable(new_batch, pick):
    batch = new_batch(8, seed=0)
    step, results = batch.reset(), [None] * 8
    first_player = step.player[0]
    for _ in range(100):
        step = batch.step(pick(step.action_mask))
        assert step.action_mask.any(axis=1).all() and not step.rewards.sum(axis=1).any()
        assert not batch.positions().ply[step.done].any() and (step.player[step.done] == first_player).all()
        results = [batch.result(slot) if step.done[slot] else results[slot] for slot in range(8)]
        assert [batch.result(slot) for slot in range(8)] == results
    assert None not in results
    batch.reset()
    assert batch.result(0) is None


def test_the_seed_decides_everything_and_the_threads_nothing(new_batch, pick):
    one, three = new_batch(1001, seed=7), new_batch(1001, threads=3)
    step, other = one.reset(), three.reset(seed=7)
    for _ in range(40):
        assert frozen(step) == frozen(other)
        actions = one.positions().random_moves(pick(np.ones((1001, 50))))
        step, other = one.step(actions), three.step(actions)


def test_every_slot_and_every_restart_gets_its_own_random_board():
    batch = make_batch("noise_and_spiral", 4, seed=0, setup="random")
    boards = [board.tobytes() for board in batch.reset().observation]
    for _ in range(2):
        step = batch.step([batch.game.text_to_action("pass")] * 4)
    assert step.done.all()
    assert len({*boards, *(board.tobytes() for board in step.observation)}) == 8


def test_writing_on_the_buffers_changes_no_game(new_batch, pick):
    scribbled, clean = new_batch(3, seed=0), new_batch(3, seed=0)
    step, expected = scribbled.reset(), clean.reset()
    for _ in range(40):
        actions = pick(expected.action_mask)
        for array in step:
            array[...] = 1
        step, expected = scribbled.step(actions), clean.step(actions)
        assert frozen(step) == frozen(expected)
    step.action_mask[...] = 1
    with pytest.raises(IllegalMoveError):
        scribbled.step(expected.action_mask.argmin(axis=1))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_masked_out_action_raises_and_no_game_changes(new_batch, pick, threads):
    batch = new_batch(600, seed=0, threads=threads)
    step = after(batch, 2, pick)
    before, actions = (frozen(step), frozen(batch.positions().observe())), pick(step.action_mask)
    actions[-1] = step.action_mask[-1].argmin()
    with pytest.raises(IllegalMoveError, match=r"game 599: .* is illegal: \w"):
        batch.step(actions)
    assert (frozen(step), frozen(batch.positions().observe())) == before


def test_on_request_it_forfeits_only_that_game(new_batch, pick):
    batch = new_batch(3, seed=0, on_illegal="forfeit")
    first_player = batch.reset().player[1]
    step = after(batch, 2, pick)
    mover, scores, actions = step.player[1], tuple(batch.positions().scores()[1]), pick(step.action_mask)
    actions[1] = step.action_mask[1].argmin()
    with pytest.warns(IllegalMoveWarning, match=r"game 1: .* is illegal: \w"):
        step = batch.step(actions)
    assert step.done.tolist() == [False, True, False]
    assert (step.rewards[1, mover], step.rewards[1, 1 - mover], step.player[1]) == (-1, 1, first_player)
    assert batch.result(1) == (1 - mover, scores, "forfeit")


@pytest.mark.parametrize("on_illegal", ["raise", "forfeit"])
def test_what_is_no_integer_in_range_always_raises_and_no_game_changes(new_batch, pick, on_illegal):
    batch = new_batch(2, seed=0, on_illegal=on_illegal)
    mask = batch.reset().action_mask
    before, (first, second) = frozen(batch.positions().observe()), pick(mask).tolist()
    last_items = [-1, mask.shape[1], 2**32 + second, 2**64 + second, float(second), None, "pass", [second]]
    wrong_arrays = [np.array([first, 2**63 + second], np.uint64), np.ones(2, bool), [[first, second]]]
    for actions in [*([first, item] for item in last_items), *wrong_arrays, [first], [first] * 3, first, None]:
        with pytest.raises(InputError, match="integer"):
            batch.step(actions)
    assert frozen(batch.positions().observe()) == before


def test_actions_may_be_any_integer_array():
    read_only = np.array([1, 40])
    read_only.flags.writeable = False
    arrays = [np.array([1, 40], kind) for kind in (np.uint8, np.int32, np.uint64, ">i8")]
    for actions in [[1, 40], (1, 40), np.array([1, 9, 40])[::2], read_only, *arrays]:
        batch = make_batch("order_and_chaos", 2)
        batch.reset()
        assert np.argwhere(batch.step(actions).observation[..., :2]).tolist() == [[0, 0, 1, 0], [1, 0, 4, 1]]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))], ids=["copy", "pickle"])
def test_a_copy_keeps_the_games_and_then_goes_its_own_way(new_batch, pick, clone, threads):
    batch = new_batch(3, seed=0, threads=threads)
    step = after(batch, 3, pick)
    twin = clone(batch)
    for _ in range(50):
        actions, before = pick(step.action_mask), frozen(step)
        expected = frozen(twin.step(actions))
        assert frozen(step) == before
        step = batch.step(actions)
        assert frozen(step) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"num_envs": 0}, "num_envs"),
        ({"num_envs": 10**12}, "num_envs"),
        ({"threads": 0}, "threads"),
        ({"seed": -1}, "seed"),
        ({"on_illegal": "forfiet"}, "Did you mean 'forfeit'"),
        ({"round": 1}, "Did you mean 'rounds'"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        make_batch("order_and_chaos", **arguments)


def test_stepping_before_a_reset_says_so():
    with pytest.raises(InputError, match="reset"):
        make_batch("order_and_chaos", 1).step([0])
