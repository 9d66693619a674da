"""An annotator at a browser."""

import re

from playwright.sync_api import expect

from tests.studio_fixtures import PASSWORD


class Seat:
    def __init__(self, browser, email):
        self.email = email
        self.page = browser.new_page(viewport={"width": 1440, "height": 900})
        self.page.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        self._inside = False

    def open(self, project):
        """Follow the link that `push` gave, and return the instructions that open first."""
        page = self.page
        page.goto(project.url if self._inside else project.invitation or project.url)
        if not self._inside:
            page.fill("#email", self.email)
            page.fill("#password", PASSWORD)
            if project.invitation:
                page.select_option("select[name=how_find_us]", index=1)
            page.press("#password", "Enter")
            self._inside = True
        page.wait_for_selector(".tk-exchange")
        instructions = page.locator(".lsf-modal-ls__body")
        text = instructions.inner_text()
        page.keyboard.press("Escape")
        expect(instructions).to_be_hidden()
        return text

    def text(self, part):
        return self.page.locator(f".tk-{part}").inner_text()

    def press(self, keys):
        self.page.locator(".tk-top h3").click()  # Out of any text box.
        for key in keys:
            self.page.keyboard.press(key)

    def click(self, text):
        self.page.locator(".tk-screen label", has_text=text).click()

    def score(self, row, level):
        line = self.page.locator(".tk-score", has=self.page.get_by_text(row, exact=True))
        line.locator("label", has_text=re.compile(f"^{level}")).click()

    def write(self, box, text):
        self.page.fill(f"[name={box}]", text)
        self.page.press(f"[name={box}]", "Shift+Enter" if box in ("belief", "intent") else "Enter")

    def reword(self, old, new):
        self._line(old, "Edit Region")
        box = self.page.locator("[data-testid=textarea-region] :is(input, textarea)")
        box.fill(new)
        self.press([])
        expect(self.page.locator(".tk-form")).to_contain_text(new)

    def delete(self, text):
        self._line(text, "Delete Region")

    def submit(self):
        """Press the one key, and wait for the next task."""
        assert self._overflow() == []
        title = self.page.locator(".tk-top h3").inner_text()
        self.press([])
        with self.page.expect_response(
            lambda r: (
                r.request.method == "POST" and "/annotations" in r.url and "draft" not in r.url
            )
        ):
            self.page.keyboard.press("Control+Enter")
        expect(self.page.get_by_text(title, exact=True)).to_have_count(0)

    def _line(self, text, button):
        line = self.page.locator("[data-testid=textarea-region]", has_text=text)
        line.hover()
        line.get_by_label(button).click()

    def _overflow(self):
        """Whatever would need scrolling."""
        parts = "html, .lsf-main-content, .lsf-main-view, .tk-form"
        return self.page.eval_on_selector_all(
            parts, "all => all.filter(e => e.scrollHeight > e.clientHeight).map(e => e.className)"
        )
