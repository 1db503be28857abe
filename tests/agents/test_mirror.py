"""`mirror` keeps the board symmetric for as long as it may."""

import pytest
from agent_trials import VARIANTS, check_plays_by_position_and_seed

from chaoszoo import Position, make_agent, make_game


def test_takes_the_centre_and_answers_each_move_with_its_image():
    position, mirror = Position(make_game("noise_and_spiral")), make_agent("mirror")
    for move in ("c3:111100", "b6:111010", "e5:chaos", "pass"):
        position.play(mirror.act(position))
        position.play(move)
    assert position.moves()[::2] == ["d4:110110", "e5:100111", "f2:010111", "c3:chaos"]
    assert position.game.action_to_text(mirror.act(position)) == "pass"


@pytest.mark.parametrize(("name", "options"), VARIANTS[2:])
def test_plays_under_every_option(name, options):
    check_plays_by_position_and_seed(make_agent("mirror"), make_game(name, **options))
