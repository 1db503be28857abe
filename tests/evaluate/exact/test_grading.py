"""The suite of solved positions, and grades on it."""

import collections
import gzip
import itertools
import json
import re
import zlib

import numpy as np
import pytest
from brute_force import BruteForce

from chaoszoo import Agent, InputError, Position, make_game, solve
from chaoszoo.cli import main
from chaoszoo.evaluate import evaluate, grade, tournament
from chaoszoo.evaluate.exact.choosing import choose
from chaoszoo.evaluate.exact.suite import SUITES, Problem

GAME = make_game("order_and_chaos", rounds=1)
FIRST = SUITES["1"]
every_suite = pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)


class Spy(Agent):
    """Plays the lowest legal action, and notes the games that it is shown."""

    def __init__(self, game=None):
        super().__init__("spy")
        self.game, self.shown = game, set()

    def choose(self, positions, seeds):
        self.shown.add(positions.game)
        return positions.observe()[1].argmax(1)


def classes(suite):
    """Each position, up to symmetry."""
    return [min(map(sorted, GAME.symmetries.action_images[:, each.moves].tolist())) for each in suite.problems]


@pytest.mark.parametrize(("name", "checksum"), [("1", 720937211), ("2", 3717158271), ("tuning", 3001810419)])
def test_a_suite_never_changes(name, checksum):
    assert zlib.crc32(gzip.decompress(SUITES[name].to_bytes(SUITES[name].problems))) == checksum


@every_suite
def test_a_suite_is_balanced_distinct_and_telling(suite):
    late = collections.Counter((36 - len(p.moves), max(p.values) > 0) for p in suite.problems if p.blanks <= 24)
    early = collections.Counter(36 - len(p.moves) for p in suite.problems if p.blanks > 24)
    assert late == {(blanks, won): 40 for blanks in range(10, 25) for won in (True, False)}
    assert early == ({} if suite is FIRST else dict.fromkeys(range(25, 33), 40))
    assert len(set(map(tuple, classes(suite)))) == len(suite.problems)
    assert all(min(problem.values) < max(problem.values) for problem in suite.problems)


def test_the_tuning_set_shares_no_position_with_version_2():
    assert not set(map(tuple, classes(SUITES["2"]))) & set(map(tuple, classes(SUITES["tuning"])))


@every_suite
def test_stored_values_agree_with_brute_force(suite):
    for problem in suite.problems[:160:16]:
        position = Position(GAME, problem.moves)
        values = BruteForce(position.view().board).action_values()
        assert problem.values == [values[action] * (1 - 2 * position.player) for action in sorted(values)]


def test_early_values_agree_with_a_fresh_search_after_the_move():
    for problem in [each for each in SUITES["2"].problems if 25 <= each.blanks <= 28][::20]:
        position = Position(GAME, problem.moves)
        for action, value in list(zip(position.legal_actions(), problem.values, strict=True))[::25]:
            after = solve(Position(GAME, [*problem.moves, action]), value_only=True)
            assert after.value == value * (1 - 2 * position.player)


@pytest.mark.parametrize("blanks", [12, 17])
def test_the_rule_chooses_the_shipped_positions(blanks):
    assert list(choose(FIRST, blanks)) == [each for each in FIRST.problems if len(each.moves) == 36 - blanks]


def test_the_rule_of_version_2_chooses_its_positions():
    chosen = list(itertools.islice(choose(SUITES["2"], 25), 10))
    assert sum(each in SUITES["2"].problems for each in chosen) >= 8  # a network's rounding may change a game


def test_the_command_saves_what_it_made_and_says_if_it_differs(monkeypatch, tmp_path, capsys):
    out, shipped = tmp_path / "suite.jsonl.gz", FIRST.problems
    assert main(["suite", "--blanks", "15", "--out", str(out)]) == 0
    heading, *saved = map(json.loads, gzip.decompress(out.read_bytes()).splitlines())
    assert heading == {"suite": "order_and_chaos", "version": 1, "positions": 80}
    assert [Problem(**each) for each in saved] == shipped[400:480]
    assert main(["suite", "--out", str(out)]) == main(["suite", "--blanks", "25"]) == 2
    assert "already exists" in capsys.readouterr().err
    monkeypatch.setitem(vars(FIRST), "problems", shipped[401:])
    assert main(["suite", "--blanks", "15"]) == 1
    assert "NOT the same" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("suite", "title", "name"),
    [(2, "suite version 2", "order_and_chaos"), ("Tuning", "the tuning set of version 2", "order_and_chaos_tuning")],
)
def test_a_grade_names_its_suite(suite, title, name, capsys):
    graded = grade("heuristic", suite=suite)
    assert title in str(graded)
    assert graded.summaries()["all, 25-32 blanks"].positions == 320
    assert main(["evaluate", "heuristic", "--suite", str(suite), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)["exact"]
    assert (printed["suite"], printed["suite_version"], printed["best_share"]) == (name, 2, graded.best_share)
    assert title in str(tournament(["random"], suite=suite, games=2))
    assert evaluate("heuristic", [], suite=suite).grade.best_share == graded.best_share


@pytest.mark.parametrize("flag", ["--exact", "--suite=1"])
def test_asking_only_for_a_grade_plays_no_matches(flag, capsys):
    assert main(["evaluate", "heuristic", "--game", "order_and_chaos", flag, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["matchups"] == []


@pytest.mark.parametrize("suite", [0, 3, "2.0", None, True, 10**5000], ids=range(6))
def test_an_unknown_suite_is_refused(suite):
    with pytest.raises(InputError, match="Choose from: 1, 2, tuning"):
        grade("random", suite=suite)


def test_the_solver_is_perfect():
    graded = grade("solver", suite=1)
    assert (graded.best_share, graded.points_lost, graded.mistakes) == (1, 0, [])
    assert {summary.wins_kept for summary in graded.summaries().values()} == {1}


def test_a_grade_is_what_the_stored_values_say():
    graded, problems = grade(Spy(), suite=1), FIRST.problems
    losses = np.array([max(problem.values) - problem.values[0] for problem in problems])
    assert (graded.best_share, graded.points_lost) == (np.mean(losses == 0), losses.mean())
    assert [mistake.points_lost for mistake in graded.mistakes] == sorted(losses[losses > 0], reverse=True)

    late_chaos = [problem for problem in problems if 36 - len(problem.moves) in (11, 13)]
    assert json.loads(json.dumps(graded.to_json()))["groups"]["Chaos, 10-14 blanks"] == {
        "positions": 160,
        "best_share": np.mean([problem.values[0] == max(problem.values) for problem in late_chaos]),
        "points_lost": np.mean([max(problem.values) - problem.values[0] for problem in late_chaos]),
        "wins_kept": np.mean([problem.values[0] >= 0 for problem in late_chaos if max(problem.values) > 0]),
        "points_lost_is_bound": False,
        "wins_kept_is_bound": False,
    }


def test_a_mistake_holds_its_position_and_the_better_moves():
    worst = grade("random", suite=1).mistakes[0]
    solution = solve(worst.position)
    assert worst.best_actions == solution.best_actions
    assert worst.points_lost == abs(solution.value - solution.action_values[worst.action])


@pytest.mark.parametrize(
    ("name", "options", "figures"),
    [
        ("random", {"suite": 1}, ["21.5%", "6.50"]),
        ("heuristic", {"suite": 1}, ["79.5%", "0.72"]),
        ("random", {}, ["22.4%", "at least 5.58"]),
        ("heuristic", {}, ["75.0%", "at least 0.93"]),
    ],
)
def test_the_published_grades_repeat(name, options, figures):
    assert re.split("  +", str(grade(name, **options)).splitlines()[3])[2:4] == figures


def test_a_figure_that_rests_on_a_bound_says_so():
    graded = grade("random")
    hedged = {row[0] for row in graded.table() if row[3].startswith("at least") and row[4].startswith("at most")}
    assert hedged == {"all", "all, 25-32 blanks", "Order", "Order, 25-32 blanks"}
    assert str(graded).count("at least") == str(graded).count("at most") == 4
    assert {(each.role, each.blanks) for each in graded.answers if each.is_bound} == {("Order", 30), ("Order", 32)}
    assert "at least 5.58" in repr(graded)
    assert "at least 5.58" in str(tournament(["random"], exact=True, games=2))


def test_an_illegal_move_counts_as_the_worst():
    graded = grade(lambda observations, masks: masks.argmin(1), suite=1)
    assert (graded.illegal_moves, graded.best_share, graded.summaries()["all"].wins_kept) == (1200, 0, 0)
    assert graded.points_lost == np.mean([np.ptp(problem.values) for problem in FIRST.problems])
    assert "Illegal moves: 1,200" in str(graded)


@pytest.mark.parametrize(("own", "rounds"), [(None, 2), ({"reward": "score"}, 2), ({"rounds": 1}, 1)])
def test_positions_are_first_rounds_unless_the_agent_plays_single_ones(own, rounds):
    spy = Spy(own and make_game("order_and_chaos", **own))
    grade(spy)
    assert spy.shown == {make_game("order_and_chaos", rounds=rounds)}


def test_an_agent_of_another_game_is_refused():
    with pytest.raises(InputError, match="only Order and Chaos has solved positions"):
        grade(Spy(make_game("noise_and_spiral")))


def test_grades_are_on_version_2_unless_another_is_named(capsys):
    assert main(["evaluate", "random", "--exact", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["exact"]["suite_version"] == 2
    assert evaluate("random", [], exact=True).grade.suite == grade("random").suite == SUITES["2"]
