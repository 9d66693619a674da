"""An annotator at a browser."""

import re

from playwright.sync_api import expect

# Without a graphics card, drawing spinners and the blur behind a dialog takes half of the time.
STILL = """
const still = new CSSStyleSheet();
still.replaceSync(`
  .lsf-modal-ls { backdrop-filter: none !important; }
  .ant-spin, .lsf-spinner-ls, img[src^="data:image/gif"] { visibility: hidden !important; }
  .ant-spin *, .lsf-spinner-ls * { animation: none !important; }
`);
document.adoptedStyleSheets = [still];
"""
# Moves the page's clocks on by some seconds, in steps, with the tab hidden or in sight.
PASS_TIME = """([seconds, step, hidden]) => {
  const show = (value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  };
  for (let passed = 0; passed < seconds; passed += step) {
    show(hidden);
    for (const clock of [Date, performance]) {
      const before = clock.now.bind(clock);
      clock.now = () => before() + step * 1000;
    }
  }
  show(false);
}"""


def pass_time(page, seconds, *, hidden=False, asleep=False):
    """Let time pass for a page until it is reloaded. A sleeping computer sees it all at once."""
    page.evaluate(PASS_TIME, [seconds, seconds if asleep else 20, hidden])


def new_page(browser):
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.add_init_script(STILL)
    page.set_default_timeout(90_000)
    expect.set_options(timeout=90_000)
    return page


class Seat:
    """`link` signs them in. A `plain` page lacks tomkit's script, as on another's server."""

    def __init__(self, browser, name, link=None, *, plain=False):
        self.name = name
        self.page = new_page(browser)
        if plain:  # Playwright's own routing would switch the browser's cache off.
            tools = self.page.context.new_cdp_session(self.page)
            tools.send("Network.enable")
            tools.send("Network.setBlockedURLs", {"urls": ["*/tomkit/editor.js"]})
        if link:
            self.page.goto(link)

    def open(self, project):
        """Go to a project that `push` gave, and return the instructions that open first."""
        self.page.goto(project.url)
        return self.begin()

    def begin(self):
        """Wait for the first task, and close the instructions."""
        self.page.wait_for_selector(".tk-columns")
        instructions = self.page.locator(".lsf-modal-ls__body")
        text = instructions.inner_text()
        self.page.keyboard.press("Escape")
        expect(instructions).to_be_hidden()
        return text

    def text(self, part):
        return self.page.locator(f".tk-{part}").inner_text()

    def press(self, keys):
        """Hotkeys, after leaving any text box."""
        self.page.locator(".tk-top > h3").click()
        self.keys(*keys)

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        """Over all that the box with the cursor holds."""
        self.keys("Control+a")
        self.page.keyboard.type(text)

    def turn(self, number):
        """That turn's row on the screen of a whole dialogue."""
        heading = self.page.locator(".tk-number", has_text=re.compile(f"^Turn {number}$"))
        return self.page.locator(".tk-turn", has=heading)

    def slot(self, number):
        """The ledger's slots count from 1."""
        return self.page.locator(".tk-slot").nth(number - 1)

    def click(self, text, within=None):
        (within or self.page.locator(".tk-screen")).locator("label", has_text=text).click()

    def score(self, row, level):
        line = self.page.locator(".tk-score", has=self.page.get_by_text(row, exact=True))
        line.locator("label", has_text=re.compile(f"^{level}")).click()

    def write(self, within, text):
        """Replace the text in a part of the screen, or in the card with that title."""
        if isinstance(within, str):
            title = self.page.get_by_role("heading", name=re.compile(f"^{within}[:,]"))
            cards = self.page.locator(".tk-card:not(:has(.tk-pair)), .tk-pair > div")
            within = cards.filter(has=title)
        within.locator("textarea").fill(text)
        self.keys("Tab")

    def comment(self, text):
        self.write(self.page.locator(".tk-comment"), text)

    def concern(self, number, text=None, raised=None, resolved=None):
        """Fill in a slot, ticking it if need be. `resolved` is a turn or "open"."""
        slot = self.slot(number)
        if not slot.locator(".tk-on input").is_checked():
            slot.locator(".tk-on label").click()
        if text is not None:
            self.write(slot, text)
        for part, turn in (("raised", raised), ("resolved", resolved)):
            if turn:
                slot.locator(f".tk-{part} input").fill("0" if turn == "open" else str(turn))
                self.keys("Tab")

    def delete_concern(self, number):
        self.slot(number).locator(".tk-on label").click()

    def submit(self, *, click_first=True):
        """Press the one key, and wait for the next task."""
        assert self._overflow() == []
        title = self.page.locator(".tk-top > h3").inner_text()
        if click_first:
            self.press([])
        with self.page.expect_response(
            lambda r: (
                r.request.method == "POST" and "/annotations" in r.url and "draft" not in r.url
            )
        ):
            self.keys("Control+Enter")
        expect(self.page.get_by_text(title, exact=True)).to_have_count(0)

    def update(self):
        """Change an answer that was submitted before."""
        with self.page.expect_response(
            lambda r: r.request.method == "PATCH" and "/annotations" in r.url
        ):
            self.page.get_by_test_id("bottombar-update-button").click()

    def missing(self):
        """The text of each row that is marked red."""
        return self.page.eval_on_selector_all(
            ".tk-card, .tk-score, .tk-slot",
            "all => all.filter(e => getComputedStyle(e).boxShadow != 'none').map(e => e.innerText)",
        )

    def _overflow(self):
        """Whatever would need scrolling, but for the columns that are meant to."""
        return self.page.eval_on_selector_all(
            "html, .lsf-main-content, .lsf-main-view",
            "all => all.filter(e => e.scrollHeight > e.clientHeight).map(e => e.className)",
        )
