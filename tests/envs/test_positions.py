"""`Positions` plays as many a `Position` would, and refuses what no kernel should see."""

import numpy as np
import pytest

from chaoszoo import IllegalMoveError, InputError, Position, make_batch, make_game
from chaoszoo.envs import Positions


def test_many_positions_play_as_each_would_alone(setup, pick):
    name, options = setup
    game = make_game(name, **options)
    many, singles = Positions.start(game, range(4)), [Position(game, seed=seed) for seed in range(4)]
    while len(going := np.flatnonzero(~many.finished)):
        some = many[going]
        actions = pick(some.observe()[1])
        some.play(actions)
        many[going] = some
        for index, action in zip(going, actions, strict=True):
            single = singles[index]
            single.play(action)
            assert (many.player[index], many.result(index)) == (single.player, single.result())
            assert many.rewards[index].tolist() == [single.reward, -single.reward]
            assert tuple(many.scores()[index]) == single.view().scores
            assert np.array_equal(many.observe(1)[0][index], single.observe(1)[0])


def test_an_illegal_move_changes_no_game_unless_it_may_forfeit():
    positions = Positions.start(make_game("order_and_chaos"), [0, 0])
    positions.play([0, 1])
    with pytest.raises(IllegalMoveError, match="game 1: Xb1"):
        positions.play([1, 1])
    assert positions.ply.tolist() == [1, 1]
    (rule,) = positions.play([1, 1], forfeit=True)
    assert "already marked" in rule and positions.winner.tolist() == [-1, 0]
    with pytest.raises(IllegalMoveError, match="game is over"):
        positions.play([2, 2], forfeit=True)


def test_positions_of_different_games_do_not_mix():
    small, large = (make_game("noise_and_spiral", board=board) for board in ("hex7", "hex19"))
    positions = Positions.start(small, [0])
    with pytest.raises(InputError, match="can't mix"):
        Positions.start(large, [0])[:] = positions
    with pytest.raises(InputError, match="unfinished positions of"):
        make_batch("noise_and_spiral", 1, board="hex19").load(positions)


def test_a_batch_goes_on_from_a_copy_of_what_it_loads():
    position = Position(make_game("order_and_chaos", rounds=1), "Xa1 Xb1 Xc1 Xd1")
    batch, positions = make_batch("order_and_chaos", 2, rounds=1), position.as_positions()[[0, 0]]
    batch.load(positions)
    assert batch.step([4, 40]).done.tolist() == [True, False]
    assert positions.ply.tolist() == [4, 4]
