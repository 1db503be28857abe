"""Dialogs, notices and words, on large screens and small."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

NOISE = "Noise and Spiral"
either_screen = pytest.mark.parametrize("phone", [False, True], ids=["laptop", "phone"])


def test_a_copied_board_is_pasted_previewed_and_played_as_it_is(seat):
    seat.new_game(NOISE, board="hex19", setup="build", hexes="3")
    seat.settled().place("c2:lay", "d2:lay", "c3:lay")
    seat.click("#copy-board").click("#new-game").page.select_option("[name=board]", "own")
    seat.page.focus("[name=board-text]")
    seat.press("o", "Control+a", "Control+v")
    expect(seat.page.locator("#setup-preview")).to_have_text("3 hexes")
    assert seat.count("#setup-preview .vacant") == 3
    seat.click("#setup .primary")
    assert (seat.count(".cells path"), seat.count(".unlaid")) == (3, 0)


@either_screen
def test_a_wrong_option_is_named_in_view_and_in_the_forms_words(sit, phone):
    seat = sit(phone=phone)
    seat.new_game(NOISE, max_moves="1")
    expect(seat.page.locator("#setup-error")).to_contain_text("“Move limit” must be")
    seat.click("#setup-more summary").click("#setup .primary")
    assert seat.is_uncovered("#setup-error") and seat.is_uncovered("[name=max_moves]")


@either_screen
def test_a_notice_covers_no_status_and_closes(sit, phone):
    seat = sit(phone=phone)
    seat.load_moves("Xa1 Xb1 Xc1 Xd1 Xe1").load(b"not a record, " * 9)
    expect(seat.page.locator("#notice")).to_contain_text("a record begins with")
    seat.page.evaluate("scrollTo(0, 0)")
    assert all(map(seat.is_uncovered, ["#status", "#proceed", "#notice-bar button"]))
    assert seat.click("#notice-bar button").text("#notice") == ""


def test_a_notice_outlasts_the_agents_moves_but_not_the_servers_absence(seat):
    seat.new_game("Order and Chaos", ("heuristic", "heuristic"))
    seat.load(b"not a record")
    seat.page.wait_for_selector("#moves li >> nth=2")
    assert "a record begins with" in seat.text("#notice")

    seat.page.route("**/api/*", lambda route: route.abort())
    seat.page.click("#analyse")
    for place in ("#notice", "#findings"):
        expect(seat.page.locator(place)).to_contain_text("isn't answering")
    played = len(seat.moves())
    seat.page.unroute("**/api/*")
    seat.page.wait_for_selector(f"#moves li >> nth={played}")
    for place in ("#notice", "#findings"):
        expect(seat.page.locator(place)).not_to_contain_text("isn't answering")


def test_the_rules_are_those_in_force_and_explain_the_analysis(seat):
    seat.new_game("Order and Chaos", six_wins="false", rounds="1")
    rules = seat.settled().click("#analyse").click("#explain").text("#rules")
    assert all(words in rules for words in ("six in a row don't count", "only one round", "signed number is exact"))


def test_a_small_phone_shows_the_board_with_its_buttons_and_zooms(sit):
    seat = sit(phone=True)
    seat.new_game(NOISE, board="hex127")
    assert all(map(seat.settled().is_uncovered, ["#board", "#turn", "#place", "#pass"]))
    seat.page.tap("#zoom")
    assert seat.box("#cell-g7")["width"] >= 44
    for target in ("#cell-g7", "#place"):
        seat.page.tap(target)
    assert seat.settled().moves()[0].startswith("g7:") and seat.is_uncovered("#pass")


def test_a_right_to_left_name_leaves_the_result_in_order(seat):
    seat.load_moves("Xa1 Xb1 Xc1 Xd1 Xe1", 'game: order_and_chaos\noptions: {"rounds": 1}\nplayer_0: "\\u202eשרה"')
    assert seat.text("#status").endswith("\u2068שרה\u2069 wins, 31 to 0.")


def test_checkpoints_are_told_apart_and_the_analyst_is_remembered(sit, run_command, tmp_path):
    (tmp_path / "checkpoints").mkdir()
    paths = [str(tmp_path / f"checkpoints/step_{steps:012}.safetensors") for steps in (1000, 2000)]
    for path in paths:
        shutil.copy(Path(__file__).parents[1] / "fixtures/run_v1_order_and_chaos/final.safetensors", path)
    seat = sit(run_command("play", *paths))
    assert [text[:5] for text in seat.page.locator("#seat-1 option").all_inner_texts()[1:3]] == ["1,000", "2,000"]
    seat.click("#analyse").page.select_option("#analyst", paths[1])
    seat.page.reload()
    assert seat.settled().page.input_value("#analyst") == paths[1]
