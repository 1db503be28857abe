"""The heuristics do what a person would, under every option, and never change."""

import itertools

import numpy as np
import pytest
from agent_trials import VARIANTS, check_plays_by_position_and_seed, choices, fingerprint, marked, self_play

from chaoszoo import make_agent
from chaoszoo.envs.position import Position
from chaoszoo.envs.registry import make_game
from chaoszoo.evaluate import evaluate

HEURISTIC = make_agent("heuristic")


def placed(diagram, **options):
    """Noise and Spiral on hex19 with six-way pieces. `M` is the mover's, and `T` theirs, who moved last."""
    game = make_game("noise_and_spiral", board="hex19", pieces="six", **options)
    hexes = dict(zip(Position(game).view().hexes, diagram.split(), strict=True))
    mine, theirs = ([place for place, mark in hexes.items() if mark == owner] for owner in "MT")
    turns = list(itertools.zip_longest(mine, theirs, fillvalue=game.pass_action))
    return Position(game, itertools.chain.from_iterable(reversed(turns)))


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_plays_under_every_option(name, options):
    check_plays_by_position_and_seed(HEURISTIC, make_game(name, **options))


@pytest.mark.parametrize("name", ["order_and_chaos", "noise_and_spiral"])
def test_beats_random(name):
    assert evaluate("heuristic", "random", game=name, games=200).matchups[0].score >= 0.97


@pytest.mark.parametrize("name", ["order_and_chaos", "noise_and_spiral"])
def test_seeds_break_ties(name):
    position = Position(make_game(name))
    assert len(choices(HEURISTIC, position)) > 3
    assert len({make_agent("heuristic", seed=5).act(position) for _ in range(4)}) == 1


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("order_and_chaos", {}, 217243938),
        ("order_and_chaos", {"six_wins": False}, 2954055271),
        ("noise_and_spiral", {}, 3497876557),
        ("noise_and_spiral", {"setup": "build"}, 2902720486),
    ],
)
def test_its_moves_are_fixed(name, options, expected):
    """People publish scores against it. If this fails, mend the change, or give the new player a new name."""
    assert fingerprint(HEURISTIC, make_game(name, **options), 20) == expected


class TestOrderAndChaos:
    def test_order_takes_a_win(self):
        position = marked("""
            X X X X . .
            . . . . . .
            . O O O . .
            . . . . . .
            . . . . . .
            . . . . . O""")
        assert choices(HEURISTIC, position) == {"Xe1"}

    def test_order_makes_a_four_with_two_open_ends(self):
        position = marked("""
            . . . . . .
            . . . . . .
            . O O O . .
            . . . . . .
            . . . . . .
            X . . . . .""")
        assert choices(HEURISTIC, position) == {"Oe3"}

    def test_chaos_blocks_a_four(self):
        position = marked("""
            X X X X . .
            . . . . . .
            . . . . . .
            . . . . . .
            . . . . . .
            . . . . . O""")
        assert choices(HEURISTIC, position) == {"Oe1"}

    def test_chaos_spoils_a_three(self):
        position = marked("""
            . . . . . .
            . . . . . .
            . O O O . .
            . . . . . .
            . . . . . .
            . . . . . .""")
        assert choices(HEURISTIC, position) == {"Xe3"}

    @pytest.mark.parametrize("six_wins", [True, False])
    def test_takes_every_win_and_gives_none_away(self, six_wins):
        """Against every move and reply, in all the positions of some games."""
        met, _, _ = self_play(HEURISTIC, make_game("order_and_chaos", rounds=1, six_wins=six_wins), 30)
        wins_taken = gifts_avoided = 0
        for index, chosen in enumerate(HEURISTIC.act_batch(met, np.arange(len(met)))):
            me = met.player[index]
            _, actions, after = _successors(met[index])
            going_on = np.flatnonzero(~after.finished)
            source, _, replies = _successors(after[going_on])
            wins, gifts = actions[after.winner == me], set(actions[after.winner == 1 - me])
            gifts |= set(actions[going_on[source[replies.winner == 1 - me]]])
            if len(wins):
                assert chosen in wins
                wins_taken += 1
            elif 0 < len(gifts) < len(actions):
                assert chosen not in gifts
                gifts_avoided += 1
        assert wins_taken > 10
        assert gifts_avoided > 50


def _successors(positions):
    source, actions = np.nonzero(positions.observe()[1])
    after = positions[source]
    after.play(actions)
    return source, actions, after


class TestNoiseAndSpiral:
    def test_captures(self):
        position = placed("""
              T M o
             T M o o
            o M o o o
             o o o T
              o o T""")
        assert choices(HEURISTIC, position) == {"a3:111111"}

    def test_saves_a_threatened_group(self):
        position = placed("""
              M T o
             M T o o
            T o o o o
             o o o o
              o o M""")
        assert choices(HEURISTIC, position) == {"b3:111111"}

    @pytest.mark.parametrize("home", ["o M o", "o o o"])
    def test_keeps_its_eyes_and_territory_and_passes_when_done(self, home):
        position = placed(f"""
              {home}
             M M M M
            M M T M M
             T M T T
              o T o""")
        position.play("c3:chaos")
        position.play("b4:chaos")
        assert choices(HEURISTIC, position) == {"pass"}

    def test_keeps_chaos_while_there_are_ordinary_gains(self):
        position = placed("""
              o o o
             o M o o
            o o T o o
             o o o o
              o o o""")
        assert not any("chaos" in move for move in choices(HEURISTIC, position))

    def test_spends_chaos_to_cut_and_capture(self):
        position = placed("""
              o M o
             M M M M
            T T T T M
             M M T o
              o T o""")
        assert choices(HEURISTIC, position) == {"c3:chaos"}

    def test_spends_chaos_rather_than_end_with_it(self):
        position = placed("""
              o M o
             M M M M
            M M M M M
             T T T T
              o T o""")
        assert all("chaos" in move for move in choices(HEURISTIC, position))

    @pytest.mark.parametrize(("komi", "passes"), [(0.5, True), (-0.5, False)])
    def test_answers_a_pass_with_a_pass_only_when_ahead(self, komi, passes):
        position = Position(make_game("noise_and_spiral", komi=komi), "d2:111100 d6:111100 pass")
        assert (choices(HEURISTIC, position) == {"pass"}) == passes

    def test_builds_a_compact_board(self):
        position = Position(make_game("noise_and_spiral", board="hex61", setup="build", hexes=19))
        builder = make_agent("heuristic", seed=0)
        for _ in range(19):
            position.play(builder.act(position))
        hexes = {divmod(place, 9) for place in position.view().hexes}
        shared_sides = sum((r + dr, c + dc) in hexes for r, c in hexes for dr, dc in ((0, 1), (1, 0), (1, -1)))
        assert shared_sides >= 40  # a hexagon has 42, and a line 18
