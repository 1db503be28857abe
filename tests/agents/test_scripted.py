"""The scripted opponents: `mirror` keeps the board symmetric for as long as it may, and `passer` passes at whim."""

import pytest
from agent_trials import VARIANTS, check_plays_by_position_and_seed

from chaoszoo import InputError, Position, make_agent, make_game
from chaoszoo.envs import Positions


def test_mirror_takes_the_centre_and_answers_each_move_with_its_image():
    position, mirror = Position(make_game("noise_and_spiral")), make_agent("mirror")
    for move in ("c3:111100", "b6:111010", "e5:chaos", "pass"):
        position.play(mirror.act(position))
        position.play(move)
    assert position.moves()[::2] == ["d4:110110", "e5:100111", "f2:010111", "c3:chaos"]
    assert position.game.action_to_text(mirror.act(position)) == "pass"


def test_passer_turns_a_tenth_of_the_first_networks_moves_into_passes():
    game, seeds = make_game("noise_and_spiral", board="hex7"), range(2000)
    positions = Positions.start(game, seeds)
    actions, usual = (make_agent(name).act_batch(positions, seeds) for name in ("passer", "pretrained:1"))
    changed = actions[actions != usual]
    assert set(changed) == {game.action("pass")} and 130 < len(changed) < 270


def test_passer_refuses_a_game_with_no_pass():
    with pytest.raises(InputError, match="needs a game that has a pass"):
        make_agent("passer").act(Position(make_game("order_and_chaos")))


@pytest.mark.parametrize("agent", ["mirror", "passer"])
@pytest.mark.parametrize(("name", "options"), VARIANTS[2:])
def test_plays_under_every_option(agent, name, options):
    check_plays_by_position_and_seed(make_agent(agent), make_game(name, **options))
