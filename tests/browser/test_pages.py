"""Each game's page stands alone."""


def test_one_games_missing_page_spoils_no_other(seat):
    seat.page.route("**/games/noise_and_spiral/index.js", lambda route: route.fulfill(status=404))
    seat.page.reload()
    seat.settled().mark("Xc3")
    assert len(seat.moves()) == 2
    assert seat.click("#new-game").count("#setup-games label") == 1
