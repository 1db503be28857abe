"""A short run in the system's Firefox. Playwright drives only its own builds, so Mozilla's Marionette does."""

import shutil

import pytest
from browser.seat import PATIENCE

driver = pytest.importorskip("marionette_driver")  # it doesn't load on every Python

PATH = shutil.which("firefox-esr") or shutil.which("firefox")
OFFLINE = {"network.dns.disabled": True, "network.captive-portal-service.enabled": False}


@pytest.fixture
def firefox(tmp_path):
    if PATH is None:
        pytest.skip("needs Firefox on the PATH. On Debian: apt-get install firefox-esr")
    browser = driver.marionette.Marionette(
        bin=PATH, headless=True, prefs=OFFLINE, gecko_log=str(tmp_path / "gecko.log")
    )
    browser.start_session()
    yield browser
    browser.quit(in_app=False, clean=True)


def test_both_games_in_firefox(firefox, address):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def click(*selectors):
        """Gives the moves, once the page has settled."""
        for selector in (*selectors, None):
            driver.Wait(firefox, PATIENCE / 1000).until(lambda _: find("main").get_attribute("aria-busy") == "false")
            if selector:
                find(selector).click()
        return firefox.execute_script(
            "return [...document.querySelectorAll('#moves button')].map(each => each.lastChild.data)"
        )

    firefox.set_window_rect(width=1280, height=900)
    firefox.navigate(address)
    moves = click("#hold-O", "#cell-c3")
    assert (moves[0], len(moves), click("#undo"), click("#redo")) == ("Oc3", 2, [], moves)

    click("#new-game", "#setup-games label:last-child", "[name=seat-0] [value='']", "#setup .primary")
    moves = click("#hold-111100", "#cell-c3", "#hold-110110", "#cell-d3", "#hold-101101", "#cell-d2")
    assert moves == ["c3:111100", "d3:110110"] and "no pathway to meet it" in find("#notice").text
    firefox.refresh()
    assert click() == moves
