"""No game is lost, and a saved one tells the truth."""

from dataclasses import replace

from playwright.sync_api import expect

from chaoszoo import Position, make_game
from chaoszoo.evaluate import Record, format_records

MATCH = "Xa2 Xb2 Xc2 Of6 Xe2 Xd2 Oa1 Xb1 Oa2 Oa3 Oa4 Xf6 Oa5"
NAMED = "game: order_and_chaos\nplayer_0: pretrained\nplayer_1: heuristic"


def test_undo_can_be_redone_and_a_move_from_the_middle_makes_a_variation(seat):
    seat.load_moves(MATCH).press(*"u" * 14)
    assert seat.moves() == []
    assert seat.click("#redo").moves() == ["Xa2"]
    seat.press(*["Shift+U"] * 12)
    assert seat.moves() == MATCH.split()

    seat.click("#moves li:nth-child(4) button").mark("Oc6")
    assert seat.open_other("From 5. Xe2").moves() == MATCH.split()
    assert seat.open_other("From 5. Oc6").moves()[4:] == ["Oc6"]


def test_a_game_outlasts_a_load_a_failed_reload_a_new_tab_and_other_arguments(seat):
    seat.mark("Xc3")
    moves, page = seat.moves(), seat.page
    assert seat.load_moves(MATCH).open_other("You v pretrained").moves() == moves

    page.route("**/api/position", lambda route: route.abort(), times=1)
    page.reload()
    assert seat.settled().moves() == moves

    seat.page = page.context.new_page()
    seat.page.goto(page.url)
    assert seat.settled().moves() == moves

    setup = page.request.get(f"{page.url}api/setup").json()
    setup["games"][0]["agents"].remove("pretrained")
    seat.page.route("**/api/setup", lambda route: route.fulfill(json=setup | {"launch": "other", "opponent": "random"}))
    seat.page.reload()
    assert seat.settled().moves() == []
    assert seat.open_other("You v pretrained").moves() == moves
    assert "pretrained isn't on offer" in seat.text("#notice") and seat.page.input_value("#seat-1") == ""


def test_a_record_credits_whoever_made_the_moves(seat):
    seat.load_moves(MATCH, NAMED).page.select_option("#seat-0", "random")
    assert "pretrained wins the match" in seat.settled().text("#status")
    assert seat.save().players == ("pretrained", "heuristic")
    seat.page.select_option("#seat-0", "")
    seat.settled().click("#moves li:nth-child(2) button").mark("Oc6")
    assert seat.save().players == ("pretrained and You", "heuristic")
    seat.load_moves("Xa1 Xb1", NAMED.replace("pretrained", "pretrained and You")).mark("Oc6")
    assert seat.save().players == ("pretrained and You", "heuristic")


def test_a_game_that_the_first_release_kept_is_offered_back(seat):
    players = [{"agent": None, "name": None}] * 2
    game = {"game": "order_and_chaos", "options": {}, "seed": "1", "moves": ["Xa1"], "at": 1, "players": players}
    seat.page.evaluate("kept => sessionStorage.setItem('game', JSON.stringify(kept))", {"launch": "old", "value": game})
    seat.page.reload()
    expect(seat.page.locator("#records")).to_contain_text("Player 1 v Player 2")
    assert seat.settled().moves() == [] and seat.open_other("Player 1 v Player 2").moves() == ["Xa1"]


def test_the_files_list_says_who_won_and_a_save_keeps_the_forced_moves(seat):
    conceded = Position(make_game("noise_and_spiral", concede=True), "d4:111100 pass concede")
    record = replace(Record.of(conceded, ["Zoë", "b"]), forced=(0,))
    seat.load(format_records([record]).encode("cp1252"))
    expect(seat.page.locator("#records")).to_contain_text("1. Zoë v b. Zoë wins by concession")
    assert seat.settled().save() == record
