"""Each rule of Order and Chaos, printed or ours, on a diagram. A lower-case letter is the last mark made."""

import pytest

from chaoszoo import IllegalMoveError, Position, make_game


def marks(diagram):
    """The moves that draw a diagram: row by row, and then its lower-case mark."""
    squares = [f"{col}{row}" for row in "123456" for col in "abcdef"]
    drawn = [mark + square for mark, square in zip(diagram.split(), squares, strict=True) if mark != "."]
    return sorted(drawn, key=str.islower)


def one_round(diagram, **options):
    return Position(make_game("order_and_chaos", rounds=1, **options), marks(diagram))


def match(first, second, **options):
    return Position(make_game("order_and_chaos", **options), marks(first) + marks(second))


ROW = """
    X X X X x .
    . . . . . .
    . . . . . .
    . . . . . .
    . . . . . .
    . . . . . .
"""
COLUMN = """
    . . . . . .
    . . O . . .
    . . O . . .
    . . o . . .
    . . O . . .
    . . O . . .
"""
DIAGONAL = """
    . X . . . .
    . . X . . .
    . . . X . .
    . . . . X .
    . . . . . x
    . . . . . .
"""
OTHER_DIAGONAL = """
    . . . . . .
    . . . . O .
    . . . O . .
    . . O . . .
    . O . . . .
    o . . . . .
"""
FIVE_BY_CHAOS = """
    X X X X x .
    . . . . . .
    . . O . . .
    . . . . . .
    . . . . . .
    . . . . . .
"""
SIX = """
    X X x X X X
    . . . . . .
    . . . . . .
    . . . . . .
    . . . . . .
    . . . . . .
"""
BLOCKED = """
    . . X o . .
    O O X X O O
    X X O O X X
    O O X X O O
    X X O O X X
    . . X O . .
"""
BLOCKED_ON_THE_LAST_SQUARE = """
    X X X X o O
    O O X X O O
    X X O O X X
    O O X X O O
    X X O O X X
    O O X X O O
"""
FIVE_ON_THE_LAST_SQUARE = BLOCKED_ON_THE_LAST_SQUARE.replace("o", "x")


class TestPrintedRules:
    def test_1_order_moves_first_and_either_player_marks_either_symbol(self):
        position = Position(make_game("order_and_chaos"))
        assert position.legal_actions() == list(range(72))
        movers = []
        for move in ["Xa1", "Xb1", "Oa2", "Of6"]:
            movers.append(position.player)
            position.play(move)
        assert movers == [0, 1, 0, 1]
        expected = """
            X X . . . .
            O . . . . .
            . . . . . .
            . . . . . .
            . . . . . .
            . . . . . O
        """
        assert position.view().board == "".join(expected.split())

    @pytest.mark.parametrize("move", ["Xc3", "Oc3"])
    def test_1_only_a_blank_square_may_be_marked(self, move):
        position = one_round("""
            . . . . . .
            . . . . . .
            . . X . . .
            . . . . . .
            . . . . . .
            . . . . . .
        """)
        assert len(position.legal_actions()) == 70
        with pytest.raises(IllegalMoveError, match="already marked"):
            position.play(move)

    @pytest.mark.parametrize("diagram", [ROW, COLUMN, DIAGONAL, OTHER_DIAGONAL], ids=["-", "|", "down", "up"])
    def test_2_five_in_a_line_scores_the_empty_squares_for_order(self, diagram):
        assert one_round(diagram).result() == (0, (31, 0), "five")

    def test_2_a_five_is_unbroken_of_one_symbol_and_does_not_wrap(self):
        position = one_round("""
            X X X X O .
            . . . . . .
            X X . X X X
            X X . . . .
            . . . . . .
            . . . . . .
        """)
        assert position.result() is None

    def test_3_chaos_scores_the_empty_squares_once_no_five_can_be_made(self):
        assert one_round(BLOCKED).result() == (1, (0, 8), "blocked")

    def test_3_chaos_scores_at_least_one(self):
        assert one_round(BLOCKED_ON_THE_LAST_SQUARE).result() == (1, (0, 1), "blocked")

    def test_4_roles_swap_and_the_higher_total_wins(self):
        assert match(FIVE_BY_CHAOS, ROW).result() == (1, (30, 31), "five")
        assert match(ROW, BLOCKED).result() == (0, (31 + 8, 0), "blocked")


class TestOurChoices:
    def test_player_1_moves_twice_running_if_she_ends_the_first_round(self):
        *before, last = marks(FIVE_BY_CHAOS)
        position = Position(make_game("order_and_chaos"), before)
        assert position.player == 1
        position.play(last)
        view = position.view()
        assert (position.player, view.order, view.round, view.board) == (1, 1, 2, "." * 36)

    def test_a_five_that_chaos_completes_is_orders(self):
        assert one_round(FIVE_BY_CHAOS).result() == (0, (30, 0), "five")

    def test_a_five_on_the_last_square_scores_nothing_and_still_wins_the_round(self):
        position = one_round(FIVE_ON_THE_LAST_SQUARE)
        assert (position.result(), position.reward) == ((0, (0, 0), "five"), 1)

    def test_chaos_victory_is_declared_on_the_move_that_closes_the_last_line(self):
        position = one_round(BLOCKED.replace("o", "."))
        assert position.view().open_lines == {"X": [(0, 1, 2, 3, 4), (1, 2, 3, 4, 5)], "O": []}
        position.play("Xa6")
        assert (position.result(), position.player) == (None, 0)
        position.play("Od1")  # even by Order herself
        assert position.result() == (1, (0, 7), "blocked")

    def test_equal_totals_draw(self):
        position = match(ROW, COLUMN)
        assert (position.result(), position.reward) == ((None, (31, 31), "five"), 0)

    def test_six_in_a_row_wins_unless_the_option_is_off(self):
        assert one_round(SIX).result() == (0, (30, 0), "five")
        assert one_round(SIX, six_wins=False).result() is None

    def test_without_sixes_an_exact_five_still_wins(self):
        assert one_round(ROW, six_wins=False).result() == (0, (31, 0), "five")

    def test_without_sixes_a_line_is_closed_to_the_symbol_on_its_sixth_square(self):
        diagram = """
            . . . . . X
            . . . . . .
            . . . . . .
            . . . . . .
            . . . . . .
            . . . . . .
        """
        a1_to_e1 = (0, 1, 2, 3, 4)
        open_lines = one_round(diagram, six_wins=False).view().open_lines
        assert a1_to_e1 in open_lines["O"] and a1_to_e1 not in open_lines["X"]
        assert a1_to_e1 in one_round(diagram).view().open_lines["X"]

    def test_the_score_reward_is_paid_after_each_round(self):
        position = Position(make_game("order_and_chaos", reward="score"), marks(FIVE_BY_CHAOS))
        assert position.reward == pytest.approx(30 / 72)
        assert match(FIVE_BY_CHAOS, ROW, reward="score").reward == pytest.approx(-31 / 72)
        assert one_round(BLOCKED, reward="score").reward == pytest.approx(-8 / 36)

    def test_the_win_reward_waits_for_the_end_of_the_match(self):
        assert Position(make_game("order_and_chaos"), marks(FIVE_BY_CHAOS)).reward == 0
        assert match(FIVE_BY_CHAOS, ROW).reward == -1
