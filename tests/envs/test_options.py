"""Options and drawings: what is accepted, and what each refusal says."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.hexes import neighbours, read_board

from chaoszoo import InputError, Position, make_game

RING = "  o o o\n o o o o\no o . o o\n o o o o\n  o o o"


def hexes_of(board):
    view = Position(make_game("noise_and_spiral", board=board)).view()
    return {divmod(place, view.canvas[1]) for place in view.hexes}


def rhombus(height, width):
    return "\n".join(" " * row + "o " * width for row in range(height))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("order-and-chaos", {}, "Did you mean 'order_and_chaos'"),
        (None, {}, "unknown game None"),
        ("order_and_chaos", {"six_win": False}, "Did you mean 'six_wins'"),
        ("order_and_chaos", {"board": "hex19"}, "Choose from: rounds, six_wins, reward"),
        ("order_and_chaos", {"self": 1}, "unknown order_and_chaos option 'self'"),
        *[("order_and_chaos", {"rounds": bad}, "rounds must be .* 1 to 2") for bad in (0, 3, 1.5, "2", True, None)],
        *[("order_and_chaos", {"six_wins": bad}, "six_wins must be true or false") for bad in ("False", 0, None)],
        ("order_and_chaos", {"reward": "scores"}, "Did you mean 'score'"),
    ],
)
def test_a_bad_game_or_option_is_named(name, options, message):
    with pytest.raises(InputError, match=message):
        make_game(name, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"player_0_color": "noise"}, "Did you mean 'player_0_colour'"),
        ({"player_0_colour": "white"}, "Choose from: noise, spiral"),
        ({"setup": "built"}, "Did you mean 'build'"),
        ({"matching": "edge"}, "Did you mean 'edges'"),
        *[({flag: "no"}, f"{flag} must be true or false") for flag in ("ko", "chaos_on_vacant", "concede")],
        ({"hexes": 10}, "hexes has no meaning on a fixed board"),
        *[({"setup": "build", "hexes": bad}, "hexes must be .* 2 to 37") for bad in (0, 1, 38, 2.5)],
        *[({"max_moves": bad}, "max_moves must be .* from 2") for bad in (0, 1, -4, 2**31, 10**5000)],
        ({"komi": 0.25}, "multiple of 0.5"),
        *[({"komi": bad}, "komi must be a number") for bad in (float("nan"), float("inf"), 10**400, "1", True)],
        ({"pieces": "for"}, "Did you mean 'four'"),
        *[({"pieces": bad}, "list of 1 to") for bad in ([], "111010", 111010, None, ["111010"] * 1001)],
        *[({"pieces": [bad]}, "is not a shape") for bad in ("000000", "11101", "1110100", "11102x", 111010, None)],
        *[({"board": bad}, "Did you mean 'hex37'") for bad in ("hex 37", "hex_37", "hx37")],
        ({"board": "hex38"}, "Choose from: hex7, hex19, hex37, hex61, .* hex271"),
        ({"board": "my boards/ring.txt"}, "board=@FILE"),
        *[({"board": bad}, "board must be a name") for bad in (37, None, ["o o"], b"o o")],
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_a_bad_option_of_noise_and_spiral_is_named(options, message):
    with pytest.raises(InputError, match=message):
        make_game("noise_and_spiral", **options)


def test_options_survive_json_and_pickle(setup):
    name, options = setup
    game = make_game(name, **options)
    assert make_game(name, **json.loads(json.dumps(game.options))) == pickle.loads(pickle.dumps(game)) == game


def test_numpy_values_and_letter_case_make_the_same_game():
    loose = make_game("Noise_and_Spiral", board=" HEX19\n", ko=np.False_, komi=np.float32(1.5), max_moves=np.int64(9))
    assert json.dumps(loose.options) == json.dumps(
        make_game("noise_and_spiral", board="hex19", ko=False, komi=1.5, max_moves=9).options
    )


@pytest.mark.parametrize("size", [7, 19, 37, 61, 91, 127, 169, 217, 271])
def test_each_named_board_is_its_hexagon(size):
    assert hexes_of(f"hex{size}") == read_board(f"hex{size}") and len(hexes_of(f"hex{size}")) == size


@pytest.mark.parametrize(
    "drawing",
    [
        RING.upper(),
        RING.replace(".", " "),
        RING.replace(" ", "."),
        RING.replace(" ", "\xa0"),
        RING.replace("\n", "\r\n"),
        RING.replace("\n", "\r"),
        RING.replace("\n", " \t\n"),
        "\ufeff" + RING,
        f"\n \n{RING}\n\t\n\n",
        f". . .\n{RING}\n\n. .",
        "\n".join("   " + line for line in RING.split("\n")),
        "\n".join("\t" + line for line in RING.split("\n")),
    ],
)
def test_a_drawing_reads_the_same_however_it_was_typed(drawing):
    assert hexes_of(drawing) == read_board("hex19") - {(2, 2)}
    assert make_game("noise_and_spiral", board=drawing) == make_game("noise_and_spiral", board=RING)


@pytest.mark.parametrize(
    ("drawing", "message"),
    [
        ("", "at least 2 hexes"),
        (". o .", "at least 2 hexes"),
        ("o . o", "not connected: a hex on line 1"),
        ("\no o\n . . o", "not connected: a hex on line 3"),
        ("o o\n\n o o", "line 2 of the drawing is blank"),
        ("oo", "line 1, character 2 .* misaligned"),
        ("o o\no o", "line 2, character 1 .* misaligned"),
        ("o\to", "line 1, character 2 .* tab"),
        ("o o\n\to", "line 2, character 1 .* tab"),
        ("o o\n o X", "line 2, character 4 of the drawing is 'X'"),
        ("o 0 o", "line 1, character 3 of the drawing is '0'"),
        (rhombus(2, 26), "too large.* 2×26"),
        (rhombus(26, 2), "too large.* 26×2"),
        ("o " * 10**6, "too large"),
        ("x" * 19_000 + " x", "unknown board"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_drawing_is_refused_with_the_place_and_the_cause(drawing, message):
    with pytest.raises(InputError, match=message) as caught:
        make_game("noise_and_spiral", board=drawing)
    assert len(str(caught.value)) < 400


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(walk=st.lists(st.integers(0, 5), min_size=1, max_size=24), indent=st.integers(0, 3))
def test_any_connected_drawing_reads_as_specified_and_survives_being_stored(walk, indent):
    hexes = [(0, 0)]
    for side in walk:
        hexes.append(neighbours(hexes[-1])[side])
    marks = {(row, 2 * col + row) for row, col in hexes}
    lines = ["".join("o" if (row, x) in marks else " " for x in range(-48 - indent, 49)) for row in range(-24, 25)]
    top, left = np.min(hexes, axis=0)
    expected = {(row - top, col - left) for row, col in hexes}
    stored = make_game("noise_and_spiral", board="\n".join(lines)).options["board"]
    assert hexes_of("\n".join(lines)) == hexes_of(stored) == expected
