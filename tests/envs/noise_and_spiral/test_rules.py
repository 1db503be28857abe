"""Each rule of Noise and Spiral, printed or ours, on a diagram.

In a diagram, `W` is a piece of player_0's and `B` one of player_1's, each with six pathways. `w` and `b` are
pieces that a test names, and whose pathways it may list. `.` is a vacant hex, and so are `*` and `+`.
"""

import re

import pytest

from chaoszoo import IllegalMoveError, Position, make_game

WHITE, BLACK = 0, 1
SIDES = ["e", "se", "sw", "w", "nw", "ne"]
ALL = " ".join(SIDES)
EVERY_SHAPE = [f"{mask:06b}" for mask in range(1, 64)]


class Scene(Position):
    """The position in a diagram, reached by legal moves: a player passes while the other places."""

    def __init__(self, diagram, to_move, w=ALL, b=ALL, **options):
        board = re.sub(r"\S", "o", diagram)
        super().__init__(make_game("noise_and_spiral", board=board, pieces=EVERY_SHAPE, **options))
        self.places = [f"{chr(ord('a') + col)}{row + 1}" for row, col in zip(*self.game.area.nonzero(), strict=True)]
        self.marks = diagram.split()
        for mark, sides in [("W", ALL), ("B", ALL), ("w", w), ("b", b)]:
            for place in self.find(mark):
                self.turn_to(WHITE if mark in "Ww" else BLACK)
                self.play(f"{place}:{shape(sides)}")
        self.turn_to(to_move)
        self.check(diagram)

    def find(self, mark):
        return [place for place, drawn in zip(self.places, self.marks, strict=True) if drawn == mark]

    def turn_to(self, player):
        if self.player != player:
            self.play("pass")

    def move(self, mark, sides):
        (place,) = self.find(mark)
        return f"{place}:{sides if sides == 'chaos' else shape(sides)}"

    def put(self, mark, sides=ALL):
        self.play(self.move(mark, sides))

    def allows(self, mark, sides=ALL):
        return self.game.action(self.move(mark, sides)) in self.legal_actions()

    def refuses(self, mark, sides=ALL, *, because):
        return not self.allows(mark, sides) and because in self.why_illegal(self.move(mark, sides))

    def check(self, diagram):
        view = self.view()
        held = ["WB"[view.pieces[place].owner] if place in view.pieces else "." for place in view.hexes]
        assert held == re.sub(r"[*+]", ".", diagram).upper().split()

    def pass_to_the_end(self):
        while not self.finished:
            self.play("pass")
        return self.result()


def shape(sides):
    return "".join("1" if side in sides.split() else "0" for side in SIDES)


def start(moves="", seed=0, **options):
    return Position(make_game("noise_and_spiral", **options), moves, seed=seed)


def legal_moves(position):
    return {position.game.action_to_text(action) for action in position.legal_actions()}


class TestPrintedRules:
    def test_1_the_first_player_creates_the_board_and_the_second_places_first(self):
        #  . .        . o
        # . . .  ->  o o .
        #  . .        . .
        position = start(board="hex7", setup="build", hexes=3)
        for place in ["b2", "a2", "c1"]:
            assert position.player == 0
            position.play(f"{place}:lay")
        assert position.player == 1
        assert {move[:2] for move in legal_moves(position) - {"pass"}} == {"b2", "a2", "c1"}

    def test_2_players_take_turns_placing_on_vacant_hexes(self):
        scene = Scene("w . b . * . +", WHITE)
        assert scene.refuses("w", because="occupied") and scene.refuses("b", because="occupied")
        scene.put("*")
        scene.put("+")
        scene.check("W . B . W . B")

    @pytest.mark.parametrize("mover", [WHITE, BLACK])
    def test_3_a_pathway_may_not_be_put_against_a_blank_side(self, mover):
        scene = Scene(". w * .", mover, w="w")
        assert scene.refuses("*", "w e", because="no pathway to meet it")
        assert scene.allows("*", "e")

    def test_4_pieces_whose_pathways_are_all_surrounded_are_captured(self):
        before = """
             B B B .
            B W W * .
             B B B .
        """
        after = """
             B B B .
            B . . B .
             B B B .
        """
        scene = Scene(before, BLACK)
        scene.put("*")
        scene.check(after)
        assert scene.view().captured == (0, 2)

    def test_4_only_pathways_need_surrounding(self):
        before = """
               . .
            . B w * .
               . .
        """
        after = """
               . .
            . B . B .
               . .
        """
        scene = Scene(before, BLACK, w="w e")
        scene.put("*", "w e")
        scene.check(after)

    def test_5_suicide_is_forbidden(self):
        diagram = """
             W W .
            W * W .
             W W .
        """
        assert Scene(diagram, BLACK).refuses("*", because="suicide")
        assert Scene(". W B * W .", BLACK).refuses("*", because="suicide")

    def test_5_a_move_that_survives_by_capturing_is_fine(self):
        scene = Scene(". B W W * W .", BLACK)
        scene.put("*")
        scene.check(". B . . B W .")

    def test_6_pathways_may_run_off_the_board_and_are_ignored(self):
        scene = Scene("* + .", WHITE)
        assert scene.refuses("*", "w nw ne sw se", because="no liberty")
        scene.put("*")
        scene.put("+")
        scene.check(". B .")

    def test_7_the_chaos_piece_covers_an_opponents_piece_once(self):
        scene = Scene(". w . W . b .", BLACK)
        assert scene.refuses("b", "chaos", because="over an opponent's piece")
        scene.put("w", "chaos")
        scene.check(". B . W . B .")
        scene.play("pass")
        assert scene.refuses("W", "chaos", because="has been used")

    def test_7_the_chaos_piece_needs_no_matching_pathways(self):
        scene = Scene(". b w .", BLACK, b="w", w="e")
        scene.put("w", "chaos")
        scene.check(". B B .")

    def test_7_the_chaos_piece_can_be_connected_to_on_any_side(self):
        scene = Scene("* w .", BLACK, w="e")
        scene.put("w", "chaos")
        scene.play("pass")
        scene.put("*", "e")  # its only liberty is the chaos piece's
        scene.check("B B .")

    def test_7_a_chaos_piece_may_not_be_covered(self):
        scene = Scene(". w .", BLACK)
        scene.put("w", "chaos")
        assert scene.refuses("w", "chaos", because="may not cover a chaos piece")

    def test_8_a_pass_from_each_player_finishes_the_game(self):
        scene = Scene(". B . * .", WHITE)
        scene.play("pass")
        scene.put("*")
        scene.play("pass")
        assert scene.result() is None
        scene.play("pass")
        assert scene.result() == (BLACK, (0, 5), "passes")

    @pytest.mark.parametrize("reward", ["win", "score"])
    def test_8_whoever_concedes_loses_whatever_the_score(self, reward):
        scene = Scene(". W . .", WHITE, concede=True, reward=reward)
        scene.play("concede")
        assert (scene.result(), scene.reward) == ((BLACK, (4, 0), "concede"), -1)

    def test_9_occupied_and_surrounded_hexes_score(self):
        diagram = """
              . W B
             . W B .
            . W B . .
             W B . .
              W B .
        """
        assert Scene(diagram, WHITE).pass_to_the_end() == (BLACK, (5 + 3, 5 + 6), "passes")


class TestPlacing:
    @pytest.mark.parametrize(("side", "beyond"), list(zip(SIDES, ["d3", "c4", "b4", "b3", "c2", "d2"], strict=True)))
    def test_each_side_meets_the_opposite_side_of_its_neighbour(self, side, beyond):
        #   c2  d2
        # b3  c3  d3
        #   b4  c4
        position = start(f"c3:{shape(side)}", board="hex19", pieces=["100000", "111111"])
        fitting = {move[:2] for move in legal_moves(position) if move.endswith(":111111")}
        assert fitting & {"d3", "c4", "b4", "b3", "c2", "d2"} == {beyond}

    def test_orientations_are_the_distinct_rotations_by_ascending_bit_mask(self):
        game = make_game("noise_and_spiral", board="o o", pieces=["010101", "100100", "001001"])
        shapes = [game.action_to_text(2 * number).removeprefix("a1:") for number in range(6)]
        assert shapes == ["100100", "010010", "101010", "001001", "010101", "chaos"]

    @pytest.mark.parametrize(("pieces", "orientations"), [("four", 15), ("three", 20), ("six", 1)])
    def test_the_named_piece_sets(self, pieces, orientations):
        assert make_game("noise_and_spiral", pieces=pieces).num_actions == (orientations + 1) * 49 + 2

    def test_a_blank_side_may_be_put_against_a_pathway_and_blocks_it(self):
        scene = Scene(". w * .", BLACK, w="e")
        scene.put("*", "e")
        scene.check(". . B .")

    def test_with_matching_edges_a_blank_side_may_face_only_a_chaos_pieces_pathway(self):
        scene = Scene(". w * .", BLACK, matching="edges")
        assert scene.refuses("*", "e", because="matching='edges'")
        scene.put("w", "chaos")
        assert scene.allows("*", "e")

    def test_pieces_join_only_where_both_have_a_pathway(self):
        joined, apart = Scene(". * W w .", BLACK, w="w e"), Scene(". * W w .", BLACK, w="e")
        joined.put("*")
        joined.check(". B W W .")
        apart.put("*")
        apart.check(". B . W .")

    def test_a_move_may_not_smother_the_movers_own_group(self):
        scene = Scene("W * .", WHITE)
        assert scene.refuses("*", "e", because="smother")
        assert scene.allows("*", "w e")

    def test_a_smothered_group_is_saved_by_a_capture_that_frees_it(self):
        before = """
            w b
             * .
        """
        after = """
            W .
             W .
        """
        scene = Scene(before, WHITE, w="e se", b="w sw")
        scene.put("*", "e")  # blank towards both
        scene.check(after)


class TestChaos:
    def test_covering_splits_a_group_and_captures_the_parts_without_a_liberty(self):
        scene = Scene("W W w W .", BLACK)
        scene.put("w", "chaos")
        scene.check(". . B W .")
        assert (scene.player, scene.view().captured) == (WHITE, (0, 2))

    def test_it_obeys_the_suicide_rule(self):
        assert Scene(". W w W .", BLACK).refuses("w", "chaos", because="suicide")

    def test_it_can_be_captured_and_never_comes_back(self):
        scene = Scene("w * .", BLACK)
        scene.put("w", "chaos")
        scene.put("*")
        scene.check(". W .")
        assert scene.refuses("*", "chaos", because="has been used")

    def test_it_goes_on_a_vacant_hex_only_by_option(self):
        assert Scene(". w * .", BLACK, w="w").refuses("*", "chaos", because="over an opponent's piece")
        assert Scene(". w * .", BLACK, w="w", chaos_on_vacant=True).allows("*", "chaos")

    def test_an_ordinary_piece_with_six_pathways_is_no_chaos_piece(self):
        scene = Scene(". w .", BLACK, w=ALL)
        assert scene.allows("w", "chaos") and scene.view().chaos_in_hand == (True, True)


class TestKo:
    DIAGRAM = ". B w * W . + ."

    def after_the_capture(self, **options):
        scene = Scene(self.DIAGRAM, BLACK, **options)
        scene.put("*")
        scene.check(". B . B W . . .")
        return scene

    @pytest.mark.parametrize("sides", [ALL, "e", "chaos"])
    def test_no_piece_may_restore_every_owner(self, sides):
        assert self.after_the_capture(chaos_on_vacant=True).refuses("w", sides, because="ko rule")

    def test_the_ko_may_be_retaken_a_turn_later(self):
        scene = self.after_the_capture()
        scene.put("+")
        scene.play("pass")
        scene.put("w")
        scene.check(". B W . W . W .")

    def test_the_option_drops_the_rule(self):
        scene = self.after_the_capture(ko=False)
        scene.put("w")
        scene.check(self.DIAGRAM)

    def test_retaking_more_than_one_piece_is_no_ko(self):
        scene = Scene("w * B W .", BLACK)
        scene.put("*")
        scene.put("w")
        scene.check("W . . W .")


class TestEnding:
    def test_the_move_limit_counts_placements_and_passes_and_scores_the_board(self):
        position = start("a1:111111 pass c1:111111", board="o o o o", pieces="six", max_moves=3)
        assert position.result() == (BLACK, (0, 4), "move_limit")

    def test_a_second_pass_at_the_limit_ends_by_passes(self):
        assert start("pass pass", max_moves=2).result() == (None, (0, 0), "passes")

    @pytest.mark.parametrize(("options", "limit"), [({}, 4 * 37), ({"setup": "random"}, 4 * 22)])
    def test_the_default_limit_is_four_moves_for_each_hex_in_play(self, options, limit):
        assert start(**options).view().moves_left == limit

    def test_a_region_that_touches_both_colours_scores_for_neither(self):
        assert Scene(". W . . B .", WHITE).pass_to_the_end() == (None, (2, 2), "passes")

    def test_pathways_do_not_matter_to_territory(self):
        assert Scene(". . w . B", WHITE, w="e").pass_to_the_end().scores == (3, 1)

    def test_no_dead_pieces_are_removed(self):
        assert Scene("B . W W W . W .", WHITE).pass_to_the_end().scores == (6, 1)

    @pytest.mark.parametrize(("komi", "winner"), [(0.5, WHITE), (-1.5, BLACK)])
    def test_komi_goes_to_player_0_and_into_the_score_rewards_divisor(self, komi, winner):
        scene = Scene(". W B .", WHITE, komi=komi, reward="score")
        assert scene.pass_to_the_end() == (winner, (2 + komi, 2), "passes")
        assert scene.reward == pytest.approx(komi / (4 + abs(komi)))

    def test_conceding_is_off_by_default(self):
        with pytest.raises(IllegalMoveError, match="concede=True"):
            start("concede")

    def test_the_colours_change_only_names(self):
        noise, spiral = start("d4:111100"), start("d4:111100", player_0_colour="spiral")
        assert (noise.view().colours, spiral.view().colours) == (("noise", "spiral"), ("spiral", "noise"))
        assert all((ours == theirs).all() for ours, theirs in zip(noise.observe(), spiral.observe(), strict=True))


class TestCreatingTheBoard:
    #    b1  c1
    #  a2  b2  c2
    #    a3  b3
    def building(self, moves, **options):
        return start(moves, board="hex7", setup="build", hexes=3, concede=True, **options)

    def test_the_first_hex_goes_anywhere_in_the_area_and_nothing_else_is_legal(self):
        assert legal_moves(self.building("")) == {f"{at}:lay" for at in ["b1", "c1", "a2", "b2", "c2", "a3", "b3"]}

    def test_each_later_hex_goes_beside_a_laid_one(self):
        assert legal_moves(self.building("b1:lay")) == {"c1:lay", "a2:lay", "b2:lay"}

    @pytest.mark.parametrize(
        ("moves", "rule"),
        [
            ("a1:lay", "outside the area"),
            ("b1:lay b1:lay", "already been laid"),
            ("b1:lay b3:lay", "beside one"),
            ("b1:lay pass", "still being built"),
            ("b1:lay concede", "still being built"),
            ("b1:lay b2:lay b1:111100", "still being built"),
            ("b1:lay b2:lay b3:lay c2:lay", "board is complete"),
            ("b1:lay b2:lay b3:lay c2:111100", "no hex there"),
        ],
    )
    def test_a_refusal_names_its_rule(self, moves, rule):
        with pytest.raises(IllegalMoveError, match=f"move {len(moves.split())}: .*{rule}"):
            self.building(moves)

    def test_laying_does_not_count_towards_the_move_limit(self):
        position = self.building("b1:lay b2:lay b3:lay pass", max_moves=2)
        assert (position.result(), position.view().moves_left) == (None, 1)

    def test_a_random_board_follows_the_seed(self):
        boards = [tuple(start(setup="random", seed=seed).view().hexes) for seed in [0, 1, 2, 3, 0]]
        assert boards[0] == boards[-1] and len(set(boards)) == 4
        assert {len(board) for board in boards} == {22}
