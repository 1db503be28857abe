"""The kernels agree with the plain reference, at every position of seeded random games across the options.

After a change to a kernel, set CHAOSZOO_REFERENCE_GAMES=10 to play ten times as many.
"""

import dataclasses
import os
import random

import numpy as np
import pytest
from reference import REFERENCES, appearance
from reference.hexes import neighbours, read_board, region

import chaoszoo
from chaoszoo.envs import noise_and_spiral_v0, order_and_chaos_v0

FACTOR = int(os.environ.get("CHAOSZOO_REFERENCE_GAMES", "1"))
MODULES = {"order_and_chaos": order_and_chaos_v0, "noise_and_spiral": noise_and_spiral_v0}

RING = " o o\no . o\n o o"
BRIDGE = "o o . . o o\n o o o o o o\n. o o . . o"
ROW = "o " * 25
COLUMN = "\n".join(" " * row + "o" for row in range(25))
EVERY_SHAPE = [f"{mask:06b}" for mask in range(1, 64)]


def random_options(name, rng):
    reward = rng.choice(["win", "score"])
    if name == "order_and_chaos":
        return {"rounds": rng.choice([1, 2]), "six_wins": rng.random() < 0.5, "reward": reward}
    board = rng.choice(["hex7", "hex7", "hex19", "hex19", "o o", "o o o o\n o o o", RING, BRIDGE])
    setup = rng.choice(["fixed", "fixed", "build", "random"])
    return {
        "board": board,
        "setup": setup,
        "hexes": None if setup == "fixed" or rng.random() < 0.5 else rng.randint(2, len(read_board(board))),
        "pieces": rng.choice(["four", "three", "six", rng.sample(EVERY_SHAPE, 1), rng.sample(EVERY_SHAPE, 3)]),
        "matching": rng.choice(["pathways", "pathways", "edges"]),
        "ko": rng.random() < 0.75,
        "chaos_on_vacant": rng.random() < 0.4,
        "concede": rng.random() < 0.3,
        "komi": rng.choice([0, 0, 0.5, -1.5, 2, 70, -70]),
        "max_moves": rng.choice([None, None, None, rng.randint(2, 30)]),
        "player_0_colour": rng.choice(["noise", "spiral"]),
        "reward": reward,
    }


# The defaults, and the extremes of size at which packed and vectorised code tends to slip.
CHOSEN = [
    ("order_and_chaos", {}),
    ("noise_and_spiral", {}),
    ("noise_and_spiral", {"board": "hex61", "pieces": ["111010"], "max_moves": 90}),
    ("noise_and_spiral", {"board": "hex91", "pieces": "six", "setup": "random", "max_moves": 70}),
    ("noise_and_spiral", {"board": "hex271", "pieces": "six", "max_moves": 8}),
    ("noise_and_spiral", {"board": "\n".join(" " * row + ROW for row in range(25)), "pieces": "six", "max_moves": 3}),
    ("noise_and_spiral", {"board": ROW, "pieces": "six"}),
    ("noise_and_spiral", {"board": COLUMN, "pieces": ["010010"], "setup": "build"}),
    ("noise_and_spiral", {"board": "hex7", "pieces": EVERY_SHAPE, "chaos_on_vacant": True}),
    ("noise_and_spiral", {"board": "hex7", "max_moves": 1_000_000}),
]


def cases(name, count, start):
    return [(name, random_options(name, random.Random(seed))) for seed in range(start, start + count * FACTOR)]


AEC_CASES = CHOSEN + cases("order_and_chaos", 16, 0) + cases("noise_and_spiral", 60, 0)
BATCH_CASES = CHOSEN + cases("order_and_chaos", 6, 10_000) + cases("noise_and_spiral", 16, 10_000)


def new_reference(game, options, state):
    if options.get("setup") != "random":
        return REFERENCES[game.name](**options)
    laid = {divmod(place, game.canvas[1]) for place in game.view(state).hexes}
    reference = REFERENCES[game.name](**options, laid=laid)
    assert len(laid) == reference.size and laid <= reference.area
    assert region(min(laid), lambda at: laid.intersection(neighbours(at))) == laid
    return reference


def choose(reference, legal, rng):
    """At random, but so that long runs of one symbol are common, and games are seldom thrown away early."""
    if not hasattr(reference, "moves"):
        return rng.choices(legal, [3 if (action < 36) == (action % 36 < 18) else 1 for action in legal])[0]
    weights = {"concede": 0.05, "pass": 0.5, "chaos": 0.5}
    return rng.choices(legal, [weights.get(reference.moves[action][0], 1) for action in legal])[0]


def check_planes(game, observation, reference, observer):
    expected = appearance.planes(reference, observer)
    assert list(expected) == [plane.name for plane in game.planes]
    for index, (name, values) in enumerate(expected.items()):
        plane = np.zeros(game.canvas, int)
        if isinstance(values, set | dict):
            for at in values:
                plane[at] = values[at] if isinstance(values, dict) else 1
        else:
            plane[:] = values
        assert observation[..., index].tolist() == plane.tolist(), f"the plane {name}, for player_{observer}"


def check_mask(mask, legal):
    assert np.flatnonzero(mask).tolist() == legal
    assert mask[legal].tolist() == [1] * len(legal)


def check_view(view, reference):
    fields = dataclasses.asdict(view)
    if "fives" in fields:  # the order of lines is no promise
        fields["fives"] = set(map(frozenset, view.fives))
        fields["open_lines"] = {symbol: set(map(frozenset, lines)) for symbol, lines in view.open_lines.items()}
    expected = appearance.view(reference)
    assert {name: fields[name] for name in expected} == expected


@pytest.mark.parametrize("number", range(len(AEC_CASES)))
def test_the_aec_front_agrees_with_the_reference(number):
    name, options = AEC_CASES[number]
    rng = random.Random(number)
    env = MODULES[name].raw_env(**options)
    env.reset(seed=number)
    reference = new_reference(env.game, options, env.position.state)
    while True:
        legal = reference.legal_actions()
        for seat, agent in enumerate(env.possible_agents):
            seen = env.observe(agent)
            check_mask(seen["action_mask"], legal if seat == reference.player else [])
            check_planes(env.game, seen["observation"], reference, seat)
        check_view(env.position.view(), reference)
        assert env.result() == reference.result
        assert list(env.terminations.values()) == [bool(reference.result)] * 2
        if reference.result:
            break
        assert env.agent_selection == f"player_{reference.player}"
        for action in rng.sample(range(env.game.num_actions), 6):
            assert (env.why_illegal(action) is None) == (action in legal)
        action = choose(reference, legal, rng)
        paid = reference.play(action)
        env.step(action)
        assert env.rewards == pytest.approx({"player_0": paid, "player_1": -paid})


@pytest.mark.parametrize("number", range(len(BATCH_CASES)))
def test_the_batch_agrees_with_the_reference_across_restarts(number):
    name, options = BATCH_CASES[number]
    rng, slots = random.Random(number), range(2)
    batch = chaoszoo.make_batch(name, len(slots), seed=number, threads=1 + number % 2, keep_final=True, **options)
    game, step = batch.game, batch.reset()
    references = [new_reference(game, options, batch.positions()[slot].states) for slot in slots]
    steps_left = None  # counted once a game has restarted
    while steps_left != 0:
        actions = []
        for slot, reference in enumerate(references):
            legal = reference.legal_actions()
            assert step.player[slot] == reference.player
            check_mask(step.action_mask[slot], legal)
            check_planes(game, step.observation[slot], reference, reference.player)
            actions.append(choose(reference, legal, rng))
        step = batch.step(actions)
        finals = iter(batch.final_positions().states)
        for slot, reference in enumerate(references):
            paid = reference.play(actions[slot])
            assert step.rewards[slot].tolist() == pytest.approx([paid, -paid])
            assert step.done[slot] == bool(reference.result)
            if reference.result:
                assert batch.result(slot) == reference.result
                check_view(game.view(next(finals)[None]), reference)
                references[slot] = new_reference(game, options, batch.positions()[slot].states)
                steps_left = steps_left or min(8, options.get("max_moves") or 8)
        steps_left = steps_left and steps_left - 1
