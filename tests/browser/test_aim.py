"""What a player points at is what gets played."""

from playwright.sync_api import expect

ORDER, NOISE = "Order and Chaos", "Noise and Spiral"
LATE = "Xa1 Ob1 Xc2 Od2 Oc3 Xd3 Xb4 Oe4 Oa5 Xf5 Xc6 Od6 Xe1 Of2 Oa3 Xb2 Xe5"


def test_a_chosen_piece_is_never_replaced_and_the_chaos_piece_is_never_spent_unasked(seat):
    seat.new_game(NOISE, board="hex19", chaos_on_vacant=True)
    seat.settled().place("c3:111100", "d3:110110", "d2:101101")
    assert "no pathway to meet it" in seat.text("#notice")
    assert seat.click("#cell-d3").moves() == ["c3:111100", "d3:110110"]
    seat.place("d3:chaos", "a5:111100")
    assert seat.click("#hold-chaos").count(".tray [aria-pressed=true]") == 0
    assert "has been used" in seat.text("#notice")


def test_a_choice_is_one_players_for_one_move_and_a_key_follows_a_click_to_the_board(seat):
    seat.new_game(NOISE, board="hex19", chaos_on_vacant=True)
    seat.settled().click("#hold-chaos").click("#pass").click("#cell-c3").press("Enter")
    assert seat.moves() == ["pass", "c3:111100"]
    seat.click("#hold-chaos").new_game(NOISE)
    assert seat.settled().click("#cell-c3").moves() == ["c3:111100"]


def test_a_hex_that_no_turning_would_open_says_so(seat):
    seat.new_game(NOISE, board="own", board_text="o o o o o")
    seat.settled().place("b1:110110", "a1:011011")
    assert seat.text("#notice").startswith("No ordinary piece may go on a1: suicide")


def test_a_double_click_or_a_held_key_acts_once(seat):
    seat.new_game(NOISE, board="hex19")
    assert len(seat.settled().double_click("#cell-c3").moves()) == 1
    assert seat.double_click("#pass").moves()[1:] == ["pass"]
    seat.place("a5:111100")
    for _ in range(3):
        seat.page.keyboard.down("p")
        seat.settled()
    assert seat.moves()[3:] == ["pass"]
    assert len(seat.double_click("#undo").moves()) == 2

    seat.new_game(ORDER)
    seat.settled().mark("Xa2", "Xb2", "Xc2", "Xd2")
    assert seat.double_click("#cell-e2").text("#proceed") == "Start round 2"


def test_a_tap_made_while_the_agent_answers_plays_nothing(sit):
    seat, held = sit(phone=True), []
    seat.new_game(NOISE, ("heuristic", ""))
    seat.settled().page.route("**/api/position", lambda route: held.append(route), times=2)
    for target in ("#cell-d4", "#place"):
        seat.page.tap(target)
    for waiting in range(2):
        while len(held) <= waiting:
            seat.page.wait_for_timeout(20)
        seat.page.tap("#cell-a7")
        held[waiting].continue_()
    assert len(seat.settled().moves()) == 2


def test_clicking_a_value_plays_its_own_symbol_and_the_panel_keeps_its_size(seat):
    seat.load_moves(LATE).click("#analyse")
    expect(seat.page.locator("#verdict")).to_contain_text("Solved")
    assert seat.click("#hold-X").click(".exact[data-move=Of6]").moves()[-1] == "Of6"

    places = [seat.box("#undo")]
    places.append(seat.load_moves("Xa1 Xb1 Xc1 Xd1 Xe1").box("#undo"))
    assert [*places, seat.click("#undo").box("#undo")] == places[:1] * 3


def test_keys_stay_the_boards_after_a_choice_from_a_menu(seat):
    seat.page.focus("#seat-1")
    seat.page.select_option("#seat-1", "heuristic")
    seat.settled().press("r", "p", "a")
    assert seat.page.input_value("#seat-1") == "heuristic" and seat.page.is_checked("#analyse")


def test_the_slider_counts_every_quick_key_press(seat):
    seat.load_moves(LATE).page.focus("#slider")
    for _ in range(12):
        seat.page.keyboard.press("ArrowLeft")
    assert seat.settled().count(".art .mark") == 5
