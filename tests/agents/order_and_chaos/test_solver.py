"""The exact solver, against stored values and brute force."""

import _thread
import json
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from brute_force import BruteForce, contested_board

import chaoszoo
from chaoszoo import InputError, Position, make_game, solve
from chaoszoo.cli import main
from chaoszoo.envs import order_and_chaos_v0

SOLVED = [json.loads(line) for line in (Path(__file__).parents[2] / "vectors/solved.jsonl").read_text().splitlines()]
EMPTY = "." * 36
WON = "....O./.O...O/.XO.XX/.O.X../.OX.../OO.O.."  # 22 blanks, worth 13


def opened(moves, **options):
    return Position(make_game("order_and_chaos", **options), moves)


def check_against(solution, value, action_values):
    assert (solution.exact, solution.value, solution.bounds) == (True, value, (value, value))
    assert solution.action_values == action_values
    assert solution.best_actions == sorted(action for action in action_values if action_values[action] == value)
    assert solution.line[0] in solution.best_actions
    end = Position(solution.position.game, solution.position.actions + solution.line).result()
    assert end.scores[0] - end.scores[1] == value


@pytest.mark.parametrize("case", SOLVED, ids=lambda case: case["board"])
def test_agrees_with_the_vectors(case):
    solution = solve(case["board"], six_wins=case.get("six_wins", True))
    check_against(solution, case["value"], {int(action): value for action, value in case["action_values"].items()})


@pytest.mark.parametrize("six_wins", [True, False])
def test_agrees_with_brute_force(six_wins):
    rng, values = np.random.default_rng(six_wins), set()
    for blanks in [9, 10, 10, 11] * 5:
        truth = BruteForce(contested_board(rng, blanks, six_wins), six_wins)
        for empty in range(1, blanks + 1):
            for number in rng.permutation(np.flatnonzero((truth.empty == empty) & ~truth.over))[:2]:
                solution = solve(truth.board_of(number), six_wins=six_wins)
                check_against(solution, truth.values[number], truth.action_values(number))
                values.add(solution.value)
    assert values >= {-6, -4, -2, -1, 1, 3, 5}


def test_chaos_can_be_forced_to_finish_a_five():
    solution = solve("XXXX.O/OXOXOX/XOOXOO/OXXOOX/XOOXOO/OXXOXX")
    assert solution.action_values == {4: 0, 40: 0}
    assert "Order wins with 0 points" in str(solution)


def test_a_six_is_no_finished_round_where_it_is_no_win():
    board = "XXXXXX/OOOO../XOXOXO/OXOXOX/OXOXOX/XOXO.."
    assert solve(board, six_wins=False).value == 3
    with pytest.raises(InputError, match="holds a five"):
        solve(board)


@pytest.mark.parametrize(("moves", "six_wins"), [("Xc3 Xd4 Xc4 Oc5", True), ("Xc3 Xd3 Xc4 Xd4 Oa1 Of1", False)])
def test_mirror_images_agree_on_boards_where_the_table_merges_them(moves, six_wins):
    position = opened(moves, six_wins=six_wins)
    images = position.game.symmetries.action_images[::5, position.actions]
    values = [solve(Position(position.game, image.tolist()), value_only=True, nodes=10**6).value for image in images]
    assert values[0] is not None
    assert values == values[:1] * 4


def test_order_has_no_five_within_seven_moves_of_the_empty_board():
    assert solve(EMPTY, at_least=23).bounds[1] == 21


def test_a_line_is_best_for_both_at_every_move():
    solution = solve(WON)
    position = solution.position.copy()
    for action in solution.line:
        assert action in solve(position).best_actions
        position.play(action)
    assert position.finished


def test_reads_text_positions_and_environments_alike():
    first_round = "Xa1 Xb1 Xc1 Xd1 Xe1 "
    moves = solve(WON).position.moves()
    env = order_and_chaos_v0.env()
    env.reset(options={"moves": first_round + " ".join(moves)})
    before = env.position.state.copy()
    typed = "\ufeff" + WON.lower().replace("/", " \r\n\t") + "\n\n"
    assert solve(WON) == solve(typed) == solve(env) == solve(opened(moves))
    assert (env.position.state == before).all()


def test_value_only_does_less():
    whole, brief = solve(WON), solve(WON, value_only=True)
    assert (brief.value, brief.best_actions, brief.line) == (13, [], [])
    assert brief.nodes < whole.nodes


@pytest.mark.parametrize("target", [-36, -5, 0, 12, 13, 14, 36])
def test_at_least_settles_one_question(target):
    low, high = solve(WON, at_least=target).bounds
    assert low <= 13 <= high
    assert low >= target if target <= 13 else high < target


def test_limits_give_true_bounds_that_narrow():
    for case in SOLVED[16:26]:
        found = [solve(case["board"], nodes=nodes) for nodes in (1, 10, 30, 100, 300, 1000)]
        assert all(each.bounds[0] <= case["value"] <= each.bounds[1] for each in found)
        widths = [each.bounds[1] - each.bounds[0] for each in found]
        assert widths == sorted(widths, reverse=True)
        assert all(each.best_actions in ([], solve(case["board"]).best_actions) for each in found)


@pytest.mark.parametrize("limit", [{"seconds": 0.05}, {"seconds": 0}, {"nodes": 20_000}])
def test_an_unsolved_position_says_so(limit):
    solution = solve(EMPTY, **limit)
    assert (solution.exact, solution.value) == (False, None)
    assert (solution.best_actions, solution.line, solution.action_values) == ([], [], {})
    assert solution.nodes == limit.get("nodes", solution.nodes)
    assert "proven bounds" in str(solution)


def peak_megabytes(position, **limits):
    solve(WON)  # compiles
    tracemalloc.start()
    try:
        solve(position, **limits)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_the_table_grows_with_the_job_and_stays_within_its_limit():
    assert peak_megabytes(WON) < 1
    assert 1 < peak_megabytes(EMPTY, nodes=500_000, megabytes=2) < 2.1


def test_threads_get_the_same_answers():
    boards = [case["board"] for case in SOLVED[16:26]]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solve, boards)) == list(map(solve, boards))


@pytest.mark.parametrize(
    ("position", "options", "message"),
    [
        ("XO.", {}, "has 3 squares"),
        (EMPTY + ".", {}, "has 37 squares"),
        ("0" + EMPTY[1:], {}, "can't hold '0'"),
        (" " * 20_000, {}, "over the limit"),
        ("XXXXX." + EMPTY[6:], {}, "holds a five"),
        ("XXOOXX OOXXOO XXOOXX OOXXOO XXOOXX OOXXO.", {}, "no five can be made"),
        (None, {}, "give a board as text"),
        (EMPTY, {"six_wins": "no"}, "true or false"),
        (EMPTY, {"seconds": -1}, "seconds must be"),
        (EMPTY, {"seconds": float("nan")}, "seconds must be"),
        (EMPTY, {"nodes": 0}, "nodes must be"),
        (EMPTY, {"megabytes": 0.5}, "megabytes must be"),
        (EMPTY, {"at_least": 37}, "at_least must be"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_named(position, options, message):
    with pytest.raises(InputError, match=message):
        solve(position, **options)


def test_positions_that_cannot_be_solved_are_refused():
    with pytest.raises(InputError, match="game is over"):
        solve(opened("Xa1 Xb1 Xc1 Xd1 Xe1", rounds=1))
    with pytest.raises(InputError, match="contradicts"):
        solve(opened("Xc3"), six_wins=False)
    with pytest.raises(InputError, match="Order and Chaos only"):
        solve(Position(make_game("noise_and_spiral")))
    with pytest.raises(InputError, match="reset"):
        solve(order_and_chaos_v0.env())


def test_the_command_shows_the_value_the_moves_and_a_line(capsys):
    assert main(["solve", *WON.split("/"), "--all"]) == 0
    shown = capsys.readouterr().out
    for part in ("3  . X O . X X", "Value +13: Order wins", "Best moves: Oe2\n", "A best line: Oe2 ", "+9  Xe4 Xe5\n"):
        assert part in shown


def test_the_command_reads_files_moves_and_rules(capsys, tmp_path):
    case = SOLVED[26]
    (tmp_path / "board.txt").write_text(case["board"], encoding="utf-16")
    line = ["solve", f"@{tmp_path / 'board.txt'}", "--rules", "six_wins=false", "--json"]
    assert main([*line, "--all"]) == 0
    assert json.loads(capsys.readouterr().out)["action_values"] == case["action_values"]
    assert main([*line, "--moves", "xd1"]) == 0
    assert json.loads(capsys.readouterr().out)["value"] == case["action_values"]["3"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "give a board"),
        ("@missing.txt", "can't read the board"),
        ("--moves Xc3 Oc3", "move 2: Oc3"),
        ("--moves Xa1 Xb1 Xc1 Xd1 Xe1", "over"),
        ("--moves --rules rounds=2", "six_wins"),
    ],
)
def test_the_command_names_bad_input(line, message, capsys):
    assert main(["solve", *line.split()]) == 2
    assert message in capsys.readouterr().err


def test_ctrl_c_stops_the_command_and_keeps_its_bounds(capsys, monkeypatch):
    timer = threading.Timer(0.2, _thread.interrupt_main)

    def solve_until_interrupted(position, *, on_progress, **options):
        def start_timer(bounds, nodes):
            on_progress(bounds, nodes)
            if not timer.ident:
                timer.start()

        return solve(position, on_progress=start_timer, **options)

    monkeypatch.setattr(chaoszoo.agents.order_and_chaos.solver, "solve", solve_until_interrupted)
    assert main(["solve", "--moves", "--seconds", "20"]) == 130
    assert "proven bounds" in capsys.readouterr().err
