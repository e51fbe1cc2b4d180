"""In a browser, no key or click labels a photo that the user has not seen or marked."""

import os
import random
import threading

import pytest
from reviewing import answer, listed, look, look_over, saved_labels

from fadm.workflows.review.labels import Labels
from fadm.workflows.review.photos import Photos

expect = pytest.importorskip("playwright.sync_api").expect

PRESS_TWICE = """async () => {
  const press = () => {
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "1", bubbles: true }));
    return performance.now();
  };
  const first = press();
  await new Promise((resolve) => setTimeout(resolve, 150));
  return press() - first;
}"""


def classes(client):
    return [(one["name"], one["labels"]) for one in client.overview()["classes"]]


def test_the_next_name_is_typed_and_not_run(serve, open_tab, tmp_path):
    page = open_tab(client := serve(), "#label")
    look(page)
    page.click("#class-name")
    page.keyboard.type("blast\nrust\ngrade 2\n")
    page.keyboard.type("scab")
    page.click("#class-form button")
    page.keyboard.type("us 1\n")
    expect(page.locator("#classes button")).to_have_count(5)
    assert classes(client) == [(name, 0) for name in ("blast", "rust", "grade 2", "scab", "us 1")]
    page.fill("#pile-name", "s")
    page.keyboard.type("\nu1")
    page.keyboard.press("Escape")
    name = answer(page, "2")
    assert saved_labels(tmp_path / "out") == {name: "rust"}


def test_a_list_is_labelled_in_the_order_in_which_it_was_shown(sorted_review, open_tab, tmp_path):
    page, before = open_tab(sorted_review, "#label"), saved_labels(tmp_path / "out")
    page.click("#pile-classes [value='healthy']")
    expect(page.locator("#pile-classes [aria-pressed='true']")).to_contain_text("healthy")
    assert len(names := listed(page)) >= 10
    page.click("#pile button >> nth=0")
    assert [answer(page, "2") for _ in names] == names
    expect(page.locator("#label-viewer")).to_contain_text("last photo of this list")
    page.keyboard.press("2")
    expect(page.locator("#hint")).to_contain_text("no photo is open")
    assert saved_labels(tmp_path / "out") == before | dict.fromkeys(names, "healthy")


def test_a_key_is_for_the_thumbnail_that_the_keyboard_is_on(sorted_review, open_tab, tmp_path):
    page, given = open_tab(sorted_review, "#label"), saved_labels(tmp_path / "out")
    names = listed(page)
    page.wait_for_selector("#pile :nth-child(3)[data-picture]")
    page.focus("#pile-classes button >> nth=-1")
    for key in ("Tab", "ArrowRight", "3"):
        page.keyboard.press(key)
    expect(page.locator("#label-name")).to_have_text(names[2])
    assert listed(page, ":focus") == listed(page, "[aria-pressed='true']") == [names[2]]
    assert saved_labels(tmp_path / "out") == given | {names[1]: "leaf_blast"}


def test_after_a_clash_of_two_tabs_the_same_photo_is_chosen_again(serve, open_tab, tmp_path):
    client = serve()
    client.add_classes("a", "b")
    page, number = open_tab(client, "#label"), client.overview()["next"]["number"]
    name = look(page)
    client.label(number, "a")
    page.keyboard.press("2")
    expect(page.locator("#problem")).to_contain_text("Choose again")
    expect(page.locator("#label-why")).to_have_text("It is labelled a.")
    assert answer(page, "2") == name
    assert saved_labels(tmp_path / "out") == {name: "b"}

    # Nor does coming back to the tab change the photo.
    other = look(page)
    client.label(client.overview()["next"]["number"], "a")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#label-why")).to_have_text("It is labelled a.")
    assert look(page) == other

    client.close()
    page.keyboard.press("2")
    expect(page.locator("#problem")).to_contain_text("The review has stopped")
    expect(page.locator("#status")).to_have_text("Not saved")
    assert saved_labels(tmp_path / "out") == {name: "b", other: "a"}


def test_a_key_that_comes_too_soon_is_refused_aloud(serve, open_tab, tmp_path, monkeypatch):
    client, out = serve(), tmp_path / "out"
    client.add_classes("a")
    page = open_tab(client, "#label")
    while True:  # Until a busy machine has really sent them that close together.
        name, before = look(page), saved_labels(out)
        if page.evaluate(PRESS_TWICE) < 200:
            break
        page.wait_for_timeout(2000)
    expect(page.locator("#hint")).to_contain_text("labelled nothing")
    expect(page.locator("#label-name")).not_to_have_text(name)
    assert saved_labels(out) == before | {name: "a"}

    may_load, picture = threading.Event(), Photos.picture
    monkeypatch.setattr(Photos, "picture", lambda *given: may_load.wait(60) and picture(*given))
    second = look(page)
    page.keyboard.press("1")
    expect(page.locator("#status")).to_contain_text(f"Saved: {second}")
    expect(page.locator("#hint")).to_be_hidden()
    page.wait_for_timeout(300)
    page.keyboard.press("1")
    expect(page.locator("#hint")).to_contain_text("labelled nothing")
    may_load.set()
    expect(page.locator("#label-name")).not_to_have_text(second)
    assert saved_labels(out) == before | {name: "a", second: "a"}


def test_a_page_that_has_just_appeared_is_not_confirmed(sorted_review, open_tab, tmp_path):
    page, before = open_tab(sorted_review, "#check"), saved_labels(tmp_path / "out")
    names = look_over(page)
    page.evaluate(
        """() => new MutationObserver((changes, observer) => {
          observer.disconnect();
          queueMicrotask(() => document.querySelector("#confirm").click());
        }).observe(document.querySelector("#pile"), { childList: true })"""
    )
    page.keyboard.press("c")
    expect(page.locator("#pile button").first).not_to_have_attribute("title", names[0])
    expect(page.locator("#hint")).to_contain_text("could not all be seen yet")
    assert saved_labels(tmp_path / "out") == before | dict.fromkeys(names, "brown_spot")


def test_every_edited_name_is_kept_and_a_merge_can_be_undone(sorted_review, open_tab):
    page = open_tab(client := sorted_review, "#label")
    page.click("#edit-classes")
    for at, name in enumerate(("healthy", "brown_spot", "Blast")):
        page.fill(f"#class-rows input >> nth={at}", name)
    page.keyboard.press("Enter")
    expect(page.locator("#class-dialog")).to_be_hidden()
    renamed = [("healthy", 1), ("brown_spot", 1), ("Blast", 1)]
    assert classes(client) == renamed
    assert (
        client("label/pile/all?name=brown_spot-0000")["photos"][0]["answer"]["label"] == "healthy"
    )

    page.click("#edit-classes")
    page.select_option("#class-rows select >> nth=0", label="Merge into Blast")
    page.fill("#class-rows input >> nth=2", "ill")
    page.keyboard.press("Enter")
    expect(page.locator("#class-dialog")).to_be_hidden()
    assert classes(client) == [("brown_spot", 1), ("ill", 2)]
    page.keyboard.press("u")
    expect(page.locator("#classes button")).to_have_count(3)
    assert classes(client) == renamed


def test_labels_that_match_no_photo_are_counted_and_named(serve, open_tab, photos, tmp_path):
    client, strays = serve(), [f"{photos}/helthy-0001.png", "gone/1.png"]
    rows = [f"{path},a" for path in (*strays, photos / "healthy-0000.png")]
    (tmp_path / "out/labels.csv").write_text("\n".join(["path,label", *rows]))
    page = open_tab(client, "#label")
    page.click("summary:text('2 labels in labels.csv match no photo')")
    expect(page.locator("#label-paths li")).to_have_text([s.replace("\\", "/") for s in strays])


# Before the page handles a key or a click, this notes what it may then save, from the screen alone.
WITNESS = """() => {
  window.allowed = [];
  const all = (selector) => [...document.querySelectorAll(selector)];
  const caption = document.querySelector("#label-name");
  let [name, since] = [caption.textContent, 0];
  new MutationObserver(() => {
    if (caption.textContent !== name) [name, since] = [caption.textContent, performance.now()];
  }).observe(caption, { childList: true });
  let byUser = null;
  const noteChoice = (event) => event.target.closest?.("#pile") && (byUser = caption.textContent);
  for (const type of ["click", "keydown"]) addEventListener(type, noteChoice);

  const note = (event) => {
    if (document.activeElement.matches("input:not([type])") && event.type === "keydown") return;
    const classes = all("#classes button").map((button) => button.value);
    const button = event.type === "click" ? event.target.closest("button") : null;
    const key = event.key ?? { skip: "s", accept: "a", confirm: "c" }[button?.id];
    const label = button?.closest("#classes") ? button.value : key === "s" ? "" : classes[key - 1];
    const isCheck = document.querySelector("#labelling").dataset.mode === "check";
    const chip = document.querySelector("#pile-classes [aria-pressed='true']")?.value;
    const seen = (which) => all(`#pile ${which}[data-picture='loaded']`).map(({ title }) => title);
    if (key === "c" && isCheck) return allowed.push([seen(":not(.answered)"), chip]);
    if (label === undefined && key !== "a") return;
    if (isCheck) return allowed.push([seen("[aria-pressed='true']"), label]);
    const marked = all("#pile :focus, #pile [aria-pressed='true']").map((tile) => tile.title);
    const wasSeen = performance.now() - since > 150 || byUser === name;
    if (wasSeen && marked.every((title) => title === name)) allowed.push([[name], label]);
  };
  for (const type of ["click", "keydown"]) addEventListener(type, note, { capture: true });
}"""
KEYS = [*"123123acsu", "ArrowRight", "ArrowDown", "Shift+ArrowRight", "Escape", "Enter", " "]
CLICKS = [
    *["#pile button"] * 4,
    *("#pile-classes button", "#classes button", "#pile-kinds [value$='ed']:not([value^='s'])"),
    *("#confirm", "#accept", "#label-undo", "nav [href='#label']", "nav [href='#check']"),
]
MIDDLES = """(all) => all.map((one) => one.getBoundingClientRect()).filter((box) => box.width)
  .map((box) => [box.x + box.width / 2, box.y + box.height / 2])
  .filter(([x, y]) => y < innerHeight)"""


# For a longer search, set WALKS.
@pytest.mark.parametrize("seed", range(int(os.environ.get("WALKS", 2))))
def test_a_random_walk_labels_only_what_was_shown_or_selected(
    sorted_review, open_tab, tmp_path, monkeypatch, seed
):
    given, give, draw = [], Labels.give, random.Random(seed)

    def spy(labels, changes):
        edit = give(labels, changes)
        given.append({labels._photos.name(n): one.answer.label for n, one in changes.items()})
        return edit

    monkeypatch.setattr(Labels, "give", spy)
    before = saved_labels(tmp_path / "out")
    page = open_tab(sorted_review, ("#label", "#check")[seed % 2])
    listed(page)
    page.evaluate(WITNESS)
    for _ in range(90):
        if draw.random() < 0.6:
            page.keyboard.press(draw.choice(KEYS))
        elif places := page.eval_on_selector_all(draw.choice(CLICKS), MIDDLES):
            page.mouse.click(*places[int(draw.random() * len(places))])
        page.wait_for_timeout(draw.choice([0] * 6 + [30, 100, 250, 700]))
    page.wait_for_timeout(500)
    actions = page.evaluate("allowed")
    allowed = iter(actions)
    sorted_review.close()

    assert len(given) >= 3
    for labels in given:  # Each needs an action of its own, in order.
        assert any(
            labels.keys() <= set(names) and (label is None or set(labels.values()) == {label})
            for names, label in allowed
        ), (labels, given, actions)
    pairs = {pair for labels in (before, *given) for pair in labels.items()}
    assert set(saved_labels(tmp_path / "out").items()) <= pairs
