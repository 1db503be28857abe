"""What a person at the page can do and see."""

from chaoszoo.evaluate import read_records

PATIENCE = 120_000  # milliseconds; the first move may have to compile kernels


class Seat:
    def __init__(self, page):
        self.page = page

    def settled(self):
        self.page.wait_for_function("() => document.querySelector('main').ariaBusy === 'false'")
        return self

    def click(self, selector):
        """With the mouse, at the element's middle. This skips the slow waits of Playwright's own click."""
        middle = """element => {
            element.scrollIntoView({block: "nearest"});
            const { x, y, width, height } = element.getBoundingClientRect();
            return [x + width / 2, y + height / 2];
        }"""
        self.page.mouse.click(*self.page.eval_on_selector(selector, middle))
        return self.settled()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settled()

    def new_game(self, title, players=("", ""), **options):
        """A player of "" is a person. Options are given by the values of their fields."""
        self.click("#new-game")
        dialog = self.page.locator("#setup")
        dialog.get_by_text(title, exact=True).click()
        for name, value in {"seat-0": players[0], "seat-1": players[1], **options}.items():
            field = dialog.locator(f"[name={name.replace('_text', '-text')}]")
            if field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(value)
            else:
                field.fill(value)
        dialog.get_by_role("button", name="Start").click()

    def mark(self, *moves):
        for move in moves:
            self.click(f"#hold-{move[0]}").click(f"#cell-{move[1:]}")

    def place(self, *moves):
        for move in moves:
            name, _, piece = move.partition(":")
            if piece not in ("", "lay"):
                self.click(f"#hold-{piece}")
            self.click(f"#cell-{name}" if piece else f"#{name}")

    def text(self, selector):
        return self.page.inner_text(selector)

    def count(self, selector):
        return self.page.locator(selector).count()

    def label(self, name):
        return self.page.get_attribute(f"#cell-{name}", "aria-label")

    def moves(self):
        return self.page.eval_on_selector_all("#moves button", "all => all.map(each => each.lastChild.textContent)")

    def scores(self):
        return tuple(float(score) for score in self.page.locator(".score").all_inner_texts())

    def save(self):
        with self.page.expect_download() as download:
            self.click("#save")
        [record] = read_records(download.value.path())
        return record

    def load(self, data):
        self.page.set_input_files("#file", {"name": "games.txt", "mimeType": "text/plain", "buffer": data})
