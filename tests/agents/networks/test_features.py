"""The graph network's second set of features, against trying the moves that they speak of."""

import numpy as np
import pytest
from agent_trials import self_play
from training import TINY

from chaoszoo import InputError, Position, make_agent, make_game
from chaoszoo.agents import read_info
from chaoszoo.agents.noise_and_spiral import graph as hex_graph
from chaoszoo.agents.order_and_chaos import graph as move_graph
from chaoszoo.envs import Positions
from chaoszoo.train import train

SIZELESS = {name: value for name, value in TINY.items() if name not in ("width", "hidden", "depth")}


def after_each_move(position):
    actions = np.flatnonzero(position.observe()[1])
    after = position[[0] * len(actions)]
    after.play(actions)
    return actions, after


def fives(position):
    return (after_each_move(position)[1].winner == 0).sum()


@pytest.mark.parametrize("six_wins", [True, False])
def test_fives_fours_and_forks_are_what_one_or_two_more_marks_give(six_wins):
    met = self_play(make_agent("random"), make_game("order_and_chaos", rounds=1, six_wins=six_wins), 6)[0]
    met, seen = met[met.ply >= 12][::9], np.zeros(4)
    graph = move_graph.make_graph(met.observe()[0], six_wins, 2)
    for row in range(len(met)):
        actions, after = after_each_move(met[row])
        for number in range(0, len(actions), 2):
            found, then = graph.cells[graph.cell_of[row, actions[number]], -6:-2], after[number]
            ways = 0 if then.finished[0] else fives(then)
            assert found[:3].tolist() == [then.winner[0] == 0, ways > 0, ways > 1]
            if six_wins and not (then.finished[0] or ways):
                later = after_each_move(then)[1]
                assert found[3] == any(fives(later[each]) > 1 for each in np.flatnonzero(~later.finished))
            seen += found
    assert seen[:2].all() and (not six_wins or seen.all())


@pytest.mark.parametrize("options", [{}, {"pieces": "three", "matching": "edges"}, {"pieces": ["110000"]}])
def test_each_players_choice_of_pieces_and_captures_are_those_of_the_rules(options):
    game = make_game("noise_and_spiral", board="hex19", ko=False, **options)
    met, places, pieces = self_play(make_agent("random"), game, 3)[0][::4], 25, len(game.orientations)
    observations, masks = met.observe()
    graph, first = hex_graph.make_graph(met, observations, masks, 2), hex_graph.FEATURE_COUNTS[0][0]
    passed = met[:]
    passed.play([game.action("pass")] * len(met))
    captures = 0
    for row in np.flatnonzero(~passed.finished):
        for whose, position in enumerate([met[row], passed[row]]):
            legal = position.observe()[1][0, : pieces * places].reshape(pieces, places)
            for place in np.flatnonzero(observations[row, ..., 10]):  # vacant
                shut, choice, takes = graph.cells[graph.cell_of[row, place], first + 2 + whose :: 2][:3]
                assert (shut, choice) == pytest.approx((1 - legal[:, place].max(), legal[:, place].mean()))
                if not shut:
                    after = position[:]
                    after.play([legal[:, place].argmax() * places + place])
                    taken = position.observe()[0][..., 9].sum() - after.observe()[0][..., 8].sum()
                    assert takes**2 == pytest.approx(taken, abs=1e-4)
                    captures += taken
    assert captures


@pytest.mark.parametrize("name", ["order_and_chaos", "noise_and_spiral"])
def test_a_new_network_judges_symmetric_positions_alike(tmp_path, name):
    agent = make_agent(train(name, tmp_path, steps=1000, learning_rate=0.05, **TINY))
    game, symmetries = agent.game, agent.game.symmetries
    moves = self_play(make_agent("random"), game, 1)[1][:50]

    def assess(actions):
        return agent.assess(
            Positions(game, np.vstack([Position(game, actions[:ply]).state for ply in range(len(moves))]))
        )

    probabilities, values = assess(moves.tolist())
    for which in (1, len(symmetries) - 1):
        turned_probabilities, turned_values = assess(symmetries.action(moves, which).tolist())
        np.testing.assert_allclose(turned_probabilities, symmetries.mask(probabilities, which), atol=1e-3)
        np.testing.assert_allclose(turned_values, values, atol=1e-3)


@pytest.mark.parametrize("name", ["order_and_chaos", "noise_and_spiral"])
def test_fine_tuning_adds_the_new_features_without_changing_a_move(tmp_path, name):
    first = train(name, tmp_path / "first", steps=200, features=1, **TINY)
    second = train(name, tmp_path / "second", steps=1, start_from=first, learning_rate=0, **SIZELESS)
    assert [read_info(each).architecture.kind for each in (first, second)] == ["graph-1", "graph-2"]
    met = self_play(make_agent("random"), make_game(name), 1)[0]
    for ours, theirs in zip(make_agent(first).assess(met), make_agent(second).assess(met), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
    with pytest.raises(InputError, match="reads more features"):
        train(name, tmp_path / "third", steps=1, start_from=second, features=1, **SIZELESS)
