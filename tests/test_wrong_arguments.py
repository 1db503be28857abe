"""The public API, called with wrong types, shapes, strides and flags: it raises `InputError`, and changes nothing."""

import copy
import importlib

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from public_surface import PACKAGES

from chaoszoo import InputError, Position, make_agent, make_game
from chaoszoo.envs import Batch, Positions, noise_and_spiral_v0
from chaoszoo.evaluate import Record

GAME, ORDER = make_game("noise_and_spiral", board="hex7"), make_game("order_and_chaos")
ID = "chaoszoo/NoiseAndSpiral-v0"
RANDOM, NETWORK = make_agent("random"), make_agent("pretrained")
RECORD = Record.of(Position(GAME))
PUBLIC = {name: getattr(each, name) for each in map(importlib.import_module, PACKAGES) for name in each.__all__}
QUICK = {"game": GAME, "games": 2}


class World:
    """One of each thing that holds games."""

    def __init__(self):
        self.one, self.many = Position(GAME), Positions.start(GAME, [0, 1])
        self.batch, self.aec = Batch(GAME, 2), noise_and_spiral_v0.raw_env(board="hex7")
        self.single, self.vector = gymnasium.make(ID, board="hex7"), gymnasium.make_vec(ID, 2, board="hex7")
        for env in (self.batch, self.aec, self.single, self.vector):
            env.reset(seed=0)

    def state(self):
        ones = [each.as_positions() for each in (self.one, self.aec.position, self.single.unwrapped.position)]
        return [each.states.tobytes() for each in (*ones, self.many, self.batch.positions(), self.vector.positions())]


CALLS = """
Position(x) | Position(GAME, x) | Position(GAME, seed=x) | one.play(x) | one.play(0, forfeit=x) | one.why_illegal(x)
one.observe(x) | setattr(one, "state", x) | Positions(x, many.states) | Positions(GAME, x) | Positions.start(x, [0])
Positions.start(GAME, x) | many[x] | many.__setitem__(x, many) | many.__setitem__(0, x) | many.play(x) | many.result(x)
many.observe(x) | many.random_moves(x) | many.opening_moves(x) | many.play([0, 0], forfeit=x) | many.seeds_to_move(x)
make_game(x) | make_game("noise_and_spiral", board=x) | make_game("noise_and_spiral", pieces=x)
make_game("noise_and_spiral", komi=x) | make_game("order_and_chaos", rounds=x)
make_game("order_and_chaos", six_wins=x) | GAME.action(x) | GAME.action_to_text(x) | GAME.text_to_action(x)
GAME.place_of(x) | ORDER.place_of(x) | GAME.view(x) | ORDER.view(x) | GAME.to_text(x) | ORDER.to_picture(x)
GAME.holders(x) | GAME.symmetries.action(x, 0) | GAME.symmetries.action(0, x) | GAME.symmetries.mask(x, 0)
GAME.symmetries.observation(x, 0) | GAME.symmetries.inverse(x) | Batch(x, 1) | Batch(GAME, x) | Batch(GAME, 1, seed=x)
make_batch(x, 1) | Batch(GAME, 1, on_illegal=x) | batch.step(x) | batch.load(x) | batch.reset(x) | batch.result(x)
aec.step(x) | aec.reset(x) | aec.reset(0, x) | aec.observe(x) | aec.reset(0, {"moves": x}) | aec.action_space(x)
aec.observation_space(x) | noise_and_spiral_v0.env(x) | single.step(x) | single.reset(seed=x) | single.reset(options=x)
single.reset(options={"moves": x}) | single.set_opponent(x) | vector.step(x) | vector.reset(seed=x)
vector.reset(options=x) | vector.reset(options={"moves": x}) | vector.reset(options={"reset_mask": x})
gymnasium.make(ID, seat=x) | gymnasium.make_vec(ID, 1, autoreset_mode=x) | make_agent(x) | make_agent("random", x)
RANDOM.act(x) | RANDOM.act_batch(x) | RANDOM.act_batch(many, x) | NETWORK.assess(x) | NETWORK.check(x)
make_agent("heuristic").check(x) | make_agent("solver").check(x) | read_info(x) | PolicyAgent(lambda *_: x).act(one)
PolicyAgent(x) | search(x, NETWORK, 1) | search(many, x, 1) | search(many, NETWORK, x) | search(many, NETWORK, 1, x)
search(many, NETWORK, 1, seeds=x) | GuidedSearchAgent(x, 1) | solve(x, nodes=10) | solve("." * 36, nodes=x, seconds=0)
solve("." * 36, nodes=1, six_wins=x) | solve("." * 36, nodes=1, value_only=x)
Record.of(x) | Record.of(one, x) | RECORD.position(x) | parse_records(x) | format_records(x) | read_records(x)
write_records(x, [RECORD]) | write_records("out", x) | write_report("out", x) | dataset(x) | dataset([RECORD], x)
dataset([RECORD], solve=x) | evaluate(x, **QUICK) | evaluate("random", x, **QUICK) | evaluate("random", game=x, games=2)
evaluate("random", options=x, **QUICK) | evaluate("random", exact=x, **QUICK) | evaluate("random", records=x, **QUICK)
tournament(x, **QUICK) | tournament("random", anchor=x, **QUICK) | tournament("random", save=x, **QUICK)
compare("random", "random", game=GAME, max_games=2, elo=x) | grade(x) | Collector(x, 1) | Collector(GAME, 1, rules=x)
Collector(GAME, 1, variants=x) | Collector(GAME, 1).collect(x, 1) | two_player_returns(x, x, x, x)
two_player_returns([[1]], x, [[0], [1]], [[0]]) | lambda_returns(x, x, x, x, 1) | resume(x)
"""
CALLS = [call.strip() for line in CALLS.strip().splitlines() for call in line.split(" | ")]


def unusual(array):
    """The same numbers, read-only, strided, byte-swapped or unaligned."""
    spread = np.repeat(array[..., None], 2, -1)[..., 0]
    odd = np.frombuffer(b"-" + array.tobytes(), array.dtype, array.size, offset=1).reshape(array.shape)
    return st.sampled_from([array, spread, odd, array.T, array.astype(array.dtype.newbyteorder())])


ODDITIES = [None, True, -1, 3, 2**64, 10**30, 0.5, float("nan"), "", "a\0", "é" * 300, b"ab", object(), dict, ..., 1j]
ODDITIES += [[], [[]], [None], [0, [1]], ["a", "b"], [2**64, 0], {}, {1: 2}, {0, 1}, slice(0, "a"), (0, 0), range(2)]
ODDITIES += [ORDER, Position(ORDER), Positions.start(ORDER, [0, 1]), Position(GAME), Positions.start(GAME, [0, 1, 2])]
ODDITIES += [np.array(1), np.array([1, 2]), np.zeros((2, 0)), np.array([None, 1]), np.array(["a", "b"])]
STATES = Positions.start(GAME, [0]).states
KINDS = st.sampled_from([np.bool_, np.int8, np.uint64, np.int64, np.float32])
NUMBERS = arrays.arrays(np.uint8, arrays.array_shapes(min_dims=0, max_dims=3, max_side=3), elements=st.integers(0, 3))
ARRAYS = (st.builds(np.ndarray.astype, NUMBERS, KINDS) | st.just(STATES)).flatmap(unusual)


@pytest.fixture(scope="module")
def world():
    return World()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("call", CALLS)
def test_only_input_errors_come_out(call, world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    allowed = (InputError, OSError) if call.startswith("write_records(x") else InputError  # a disk may refuse too
    own, before = copy.deepcopy(world), world.state()

    def attempt(wrong):
        try:
            eval(call, globals() | PUBLIC | vars(own) | {"x": wrong})
        except allowed:
            assert own.state() == before, wrong
        if own.state() != before:
            vars(own).update(vars(copy.deepcopy(world)))

    for wrong in ODDITIES:
        attempt(wrong)
    settings(max_examples=10, derandomize=True, deadline=None)(given(ARRAYS)(attempt))()


def test_seeds_of_any_size_can_be_mixed():
    game = make_game("noise_and_spiral", setup="random")
    assert Positions.start(game, [2**63, 1])[0].states.tobytes() == Position(game, seed=2**63).state.tobytes()


def test_a_loop_over_positions_ends():
    assert [len(each) for each in Positions.start(GAME, [0, 1])] == [1, 1]
