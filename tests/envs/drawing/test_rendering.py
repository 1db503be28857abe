"""Text and pictures of positions, and the render modes that give them."""

import pickle
import re

import numpy as np
import pytest

from chaoszoo import Position, make_agent, make_game
from chaoszoo.envs import noise_and_spiral_v0, order_and_chaos_v0

GAMES = [
    ("order_and_chaos", {}),
    ("noise_and_spiral", {"board": "hex19", "setup": "build", "max_moves": 12}),
    ("noise_and_spiral", {"board": "hex61", "setup": "random", "max_moves": 6, "player_0_colour": "spiral"}),
    ("noise_and_spiral", {"board": "o o"}),
    ("noise_and_spiral", {"board": "hex271", "max_moves": 2}),
]


@pytest.mark.parametrize(("name", "options"), GAMES)
def test_every_move_changes_the_text_and_the_picture_but_not_its_size(name, options):
    position, agent = Position(make_game(name, **options)), make_agent("random", seed=1)
    text, picture = str(position), position.picture()
    while not position.finished:
        position.play(agent.act(position))
        before, picture = picture, position.picture()
        assert picture.size == before.size
        assert picture.tobytes() != before.tobytes()
        assert str(position) != text
        text = str(position)
        assert text.isascii()


@pytest.mark.parametrize(("name", "options"), GAMES)
def test_a_forfeit_is_shown(name, options):
    position = Position(make_game(name, **options))
    position.play(position.legal_actions()[0])
    position.play(int(np.argmin(position.observe()[1])), forfeit=True)
    assert "forfeited" in str(position).lower()
    assert position.picture().mode == "RGB"


def test_order_and_chaos_as_text():
    position = Position(make_game("order_and_chaos", rounds=1), "Xa2 Xb2 Xc2 Of6 Xe2 Xd2")
    assert str(position).splitlines() == [
        "  player_0: 30 (Order)",
        "  player_1: 0 (Chaos)",
        "",
        "   a  b  c  d  e  f",
        "1  .  .  .  .  .  .",
        "2 [X][X][X](X)[X] .",
        "3  .  .  .  .  .  .",
        "4  .  .  .  .  .  .",
        "5  .  .  .  .  .  .",
        "6  .  .  .  .  .  O",
        "",
        "Round 1 of 1, last move Xd2, five in a row: player_0 wins",
    ]


def test_noise_and_spiral_as_text():
    position = Position(make_game("noise_and_spiral", board="hex7"), "b2:111100 c1:110110 c2:110110")
    assert str(position).splitlines()[:-1] == [
        "> player_0: 1 (Noise, 0 captured, chaos in hand)",
        "  player_1: 2 (Spiral, 0 captured, chaos in hand)",
        "",
        r"      b     c",
        r"             \ ".rstrip(),
        r" 1      .   --N--",
        r"   a           \ ".rstrip(),
        r"                \ ".rstrip(),
        r" 2   .   --S----(S)-",
        r"          / \     \ ".rstrip(),
        r"",
        r" 3      .     .",
        "",
        "25 moves left, last move c2:110110",
    ]


def test_each_chaos_piece_has_its_own_symbol():
    position = Position(make_game("noise_and_spiral", board="hex19"), "c3:111100 e1:111100 e1:chaos c3:chaos")
    rows = {line[:2].strip(): line for line in str(position).splitlines() if re.match(r" \d ", line)}
    assert "-@-" in rows["1"]
    assert "(%)" in rows["3"]


@pytest.mark.parametrize("module", [order_and_chaos_v0, noise_and_spiral_v0])
def test_render_modes(module, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame = pytest.importorskip("pygame")
    envs = {mode: module.env(render_mode=mode) for mode in ("ansi", "rgb_array", "human")}
    for env in envs.values():
        env.reset(seed=0)
    assert envs["ansi"].render() == str(envs["ansi"].position)
    window = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(window, envs["rgb_array"].render())
    assert pickle.loads(pickle.dumps(envs["human"])).render_mode == "human"
    envs["human"].close()
    assert not pygame.display.get_init()
