"""Symmetries map legal moves to legal moves, and commute with playing and observing."""

import numpy as np
import pytest

from chaoszoo import InputError, Position, make_game

RHOMBUS = "o o o\n o o o\n  o o o"
TRIANGLE = "o o o o\n o o o\n  o o\n   o"
LOPSIDED = "o o o o\n o o\n  o"

GAMES = [
    ("order_and_chaos", {}, 16),
    ("order_and_chaos", {"six_wins": False, "reward": "score"}, 16),
    ("noise_and_spiral", {}, 12),
    ("noise_and_spiral", {"board": "hex19", "pieces": "three", "matching": "edges", "chaos_on_vacant": True}, 12),
    ("noise_and_spiral", {"board": "hex19", "setup": "build", "concede": True, "komi": 1.5, "reward": "score"}, 12),
    ("noise_and_spiral", {"board": "hex19", "pieces": ["110100"]}, 6),  # its mirror image is not in the set
    ("noise_and_spiral", {"board": TRIANGLE}, 6),
    ("noise_and_spiral", {"board": RHOMBUS}, 4),
    ("noise_and_spiral", {"board": "o o o o", "pieces": "six"}, 4),
    ("noise_and_spiral", {"board": LOPSIDED}, 1),
]


@pytest.mark.parametrize(("name", "options", "count"), GAMES)
def test_the_image_of_a_game_is_a_game(name, options, count, pick):
    game = make_game(name, **options)
    symmetries = game.symmetries
    assert len(symmetries) == count
    for which in range(count):
        position, image = Position(game), Position(game)
        while True:
            for player in (0, 1):
                (planes, mask), (image_planes, image_mask) = position.observe(player), image.observe(player)
                assert np.array_equal(symmetries.observation(planes, which), image_planes)
                assert np.array_equal(symmetries.mask(mask, which), image_mask)
            assert (position.result(), position.reward) == (image.result(), image.reward)
            if position.finished:
                break
            action = pick(position.observe()[1])
            position.play(action)
            image.play(symmetries.action(action, which))


@pytest.mark.parametrize(("name", "options", "count"), GAMES)
def test_they_are_distinct_begin_with_the_identity_and_can_be_undone(name, options, count):
    game = make_game(name, **options)
    symmetries, every = game.symmetries, np.arange(count)
    planes = np.stack([np.arange(np.prod(game.observation_shape)).reshape(game.observation_shape)] * count)
    logits = np.stack([np.linspace(0, 1, game.num_actions)] * count)
    turned = symmetries.observation(planes, every)
    assert np.array_equal(turned[0], planes[0]) and len(np.unique(turned, axis=0)) == count
    assert np.array_equal(symmetries.observation(turned, symmetries.inverse(every)), planes)
    assert np.array_equal(symmetries.mask(symmetries.mask(logits, every), symmetries.inverse(every)), logits)


def test_a_wrong_number_or_shape_is_refused():
    symmetries = make_game("order_and_chaos").symmetries
    for call, values, which in [
        (symmetries.action, 0, 16),
        (symmetries.action, -1, 0),
        (symmetries.action, [0, 1, 2], [0, 1]),
        (symmetries.mask, np.zeros(71), 0),
        (symmetries.mask, np.zeros((3, 72)), [0, 1]),
        (symmetries.observation, np.zeros((8, 6, 6)), 0),
    ]:
        with pytest.raises(InputError):
            call(values, which)
