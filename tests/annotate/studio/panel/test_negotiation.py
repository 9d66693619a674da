"""The negotiation example in the panel: rankings that carry, links, and a dialogue's outcome."""

import annotate
from tests.annotate.studio.panel.panel_seat import PanelSeat, published
from tests.annotate.studio.server.desks import new_name


def test_the_negotiation_example_goes_through_the_panel(
    chromium, studio, panel, examples, tmp_path
):
    folder, name, own = tmp_path / "workspace", new_name("pia"), examples / "negotiation"
    annotate.add_scheme(own, workspace=folder)
    annotate.pretag_dialogues([own / "dialogues.csv"], workspace=folder)
    seat = PanelSeat(chromium, name, studio.link(name))
    seat.take("correction", folder, blind=1, ids=["dialogues/fete"])
    form = seat.page.locator("#form")
    assert "Wants: high" in seat.text("definitions")

    # Choosing lemonade for a second place takes it out of the first, which must then be filled.
    seat.keys("2", "2", "3", "4", "4", "4", "Control+Enter")
    seat.shows("fault", "Wants: high needs an answer.")
    seat.keys("2", "1", "3", "4", "4", "4", "Enter")
    seat.keys("2", "4", "4", "2", "4", "3", "+")
    form.get_by_label("Type").select_option("rejects")
    form.get_by_label("Quoted words").fill("all the cake")
    seat.keys("Enter")
    seat.shows("fault", "quotes words that turn 1 does not have")
    form.get_by_label("Quoted words").fill("all the lemonade")
    seat.page.screenshot(path=tmp_path / "negotiation.png")
    seat.keys("Enter")
    seat.shows("form", "at turn 1: lemonade")
    seat.keys("Enter", "ArrowUp", "ArrowUp", "ArrowUp", "3", "ArrowDown", "ArrowDown", "ArrowDown")
    # Turn 4 gets a ranking of its own, which a correction of turn 2 then leaves alone.
    # That holds even if turn 2 is, for a moment, the same as turn 4.
    seat.keys("2", "1", "ArrowUp", "ArrowUp", "2", "1", "ArrowUp", "ArrowDown", "3")
    seat.keys("ArrowDown", "ArrowDown", "Enter", "2")
    seat.submit()

    rows = published(folder, "negotiation")
    ranks = ("wants.high", "wants.medium", "wants.low", "wants.high_since")
    assert [rows["dialogues/fete", 3][key] for key in ranks] == ["bunting", "cake", "lemonade", 1]
    assert [rows["dialogues/fete", 4][key] for key in ranks[:2]] == ["lemonade", "cake"]
    assert rows["dialogues/fete", 2]["wants.high"] == "bunting"
    link = {"turn": 1, "type": "rejects", "quote": "all the lemonade", "start": 13, "end": 29}
    assert rows["dialogues/fete", 2]["answers"] == [link]
    assert rows["dialogues/fete", 4]["outcome"] == "no deal"
    seat.page.close()
