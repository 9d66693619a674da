"""An annotator at the panel, and a study that goes from their keys to `load_dataset`."""

import datasets
from playwright.sync_api import expect

import annotate
import exports
import qc


class PanelSeat:
    """A browser of one annotator's own. Errors of the page's scripts gather in `errors`."""

    def __init__(self, browser, name, link):
        self.name, self.errors = name, []
        self.page = browser.new_page(viewport={"width": 1440, "height": 900})
        self.page.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.goto(link)

    def take(self, kind, folder, **options):
        """Push a round to this annotator alone, and open it."""
        if kind not in ("exam", "comparison"):
            options["skip_exam"] = True
        (project,) = annotate.push(kind, self.name, workspace=folder, **options).projects
        self.open(project)
        return project

    def open(self, project):
        """Go to a round for the first time, and close its instructions."""
        self.page.goto(project.url)
        expect(self.page.locator("#instructions")).to_contain_text("This round")
        self.keys("Escape")
        self.wait()

    def wait(self):
        expect(self.page.locator("#form section:focus-within")).to_be_visible()

    def reload(self):
        self.page.reload()
        self.wait()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def click(self, name):
        self.page.locator("#form").get_by_role("button", name=name).click()

    def text(self, part):
        return self.page.locator(f"#{part}").inner_text()

    def shows(self, part, text):
        expect(self.page.locator(f"#{part}")).to_contain_text(text)

    def submit(self):
        """Press the keys, and wait for the next task or the end of the round."""
        before = self.page.url
        self.keys("Control+Enter")
        assert self.text("fault") == "" or self.page.url != before
        self.page.wait_for_url(lambda url: url != before)
        assert self.errors == []


def published(folder, scheme):
    """Pull, accept and export. Gives the rows of `load_dataset` by dialogue and turn."""
    assert annotate.pull(workspace=folder).problems == ()
    qc.accept(workspace=folder)
    exports.export_dataset(folder.parent / "dataset", workspace=folder)
    cache = str(folder.parent / "cache")
    splits = datasets.load_dataset(str(folder.parent / "dataset"), scheme, cache_dir=cache)
    return {(row["dialogue_id"], row["turn"]): row for split in splits.values() for row in split}
