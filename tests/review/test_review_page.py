"""The review page, in a real browser."""

import csv
import http.client
import json
import re
import shlex
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from chat_server import ChatServer
from offers import EVIL, entity_ids, groups, night, offers, priced
from playwright.sync_api import expect

from scrapy_entityres.files.read.decisions import read_decisions

expect.set_options(timeout=30_000)


@pytest.fixture
def review(report):
    night(
        1,
        [
            {"source": source, "id": str(number), "title": f"{name} {word} 500 ml", "price": "€2", "note": EVIL}
            for number, name in enumerate(["Brauwerk Wheat Beer", "Solvia Sparkling Water"])
            for source, word in (("a", "Pale"), ("b", "Dark"))
        ]
        + offers(c="Norvik Whisk", d="Norvik Whisk"),
    )
    processes = []

    def start(*options):
        command = [sys.executable, "-m", "scrapy_entityres", "review", "--store", "s.db", *options]
        processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return next(found[0] for line in processes[-1].stderr if (found := re.search(r"http://\S+", line)))

    start.processes = processes
    yield start
    for process in processes:
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=20)


def test_the_review_page_works_by_keyboard_alone(review, report, page):
    def press(key, status):
        page.keyboard.press(key)
        expect(page.get_by_role("status")).to_have_text(status)

    page.goto(review())
    expect(page.locator("h3 mark")).to_have_text(["Pale", "Dark"])
    expect(page.locator("dd", has_text=EVIL)).to_have_count(2)
    press("k", "0 answered, 1 skipped, 1 waiting")
    press("u", "0 answered, 0 skipped, 2 waiting")
    press("d", "1 answered, 0 skipped, 1 waiting")
    press("d", "2 answered, 0 skipped, 0 waiting")
    press("u", "1 answered, 0 skipped, 1 waiting")
    press("s", "2 answered, 0 skipped, 0 waiting")
    page.keyboard.press("/")
    page.keyboard.type("whisk\n")
    expect(page.get_by_role("button", name="Split off")).to_have_count(2)
    page.keyboard.press("Tab")
    press("Enter", "3 answered, 0 skipped, 0 waiting")
    assert [row["verdict"] for row in report("decisions")] == ["different", "same", "different"]
    assert sorted(map(len, groups(report("export")))) == [1, 1, 1, 1, 2]


def test_a_judge_s_verdict_is_shown_as_the_model_s(review, report, page):
    with ChatServer(lambda a, b: "same" if "Beer" in a["title"] else "unsure") as server:
        report("judge", "--url", server.url, "--model", "m1")
    page.goto(review())
    expect(page.get_by_role("status")).to_contain_text("1 waiting")
    expect(page.get_by_text(re.compile(r'The model m1 said "unsure" on .*: They look unsure'))).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("beer\n")
    expect(page.get_by_text("matched by a language model")).to_have_count(2)


def test_a_sample_is_labelled_into_its_file(review, report, page, tmp_path):
    report("calibrate", "-o", "pairs.csv", "--size", 2)
    page.goto(review("--pairs", "pairs.csv"))
    expect(page.get_by_role("status")).to_contain_text("2 waiting")
    page.keyboard.press("s")
    expect(page.get_by_role("status")).to_contain_text("1 waiting")
    assert [line.partition(",")[0] for line in (tmp_path / "pairs.csv").read_text().splitlines()[1:]] == ["same", ""]
    assert report("decisions") == []


def test_another_origin_or_host_is_refused(review, report):
    host = review().split("/")[2]

    def status(method, path, **headers):
        with closing(http.client.HTTPConnection(host)) as connection:
            body = json.dumps({"verdict": "same", "a": "a:0", "b": "b:0"}) if method == "POST" else None
            connection.request(method, path, body, headers)
            return connection.getresponse().status

    assert status("POST", "/answer") == status("POST", "/answer", Origin="http://shop.example") == 403
    assert status("POST", "/answer", Host="shop.example", Origin="http://shop.example") == 403
    assert status("GET", "/question", Host="shop.example") == 403
    assert report("decisions") == []
    assert status("POST", "/answer", Origin=f"http://{host}") == 200


def find(page, words):
    page.keyboard.press("/")
    page.keyboard.type(f"{words}\n")
    expect(page.locator("#found h2")).to_be_visible()
    page.get_by_role("searchbox").blur()


def verdicts(report):
    return [(row["verdict"], row["a"], row["b"]) for row in report("decisions")]


def test_a_double_click_or_space_answers_no_unseen_question(review, report, page):
    page.goto(review())
    expect(page.get_by_role("status")).to_contain_text("2 waiting")
    box = page.get_by_role("button", name="Different").bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.get_by_role("status")).to_have_text("1 answered, 0 skipped, 1 waiting")
        expect(page.locator("body")).not_to_have_class("settling")
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    page.keyboard.press("k")
    expect(page.get_by_role("status")).to_have_text("1 answered, 1 skipped, 0 waiting")
    assert len(verdicts(report)) == 1


def test_undo_says_what_it_took_back_and_leaves_a_hidden_answer_alone(review, report, page):
    page.goto(review())
    expect(page.get_by_role("status")).to_contain_text("2 waiting")
    page.keyboard.press("d")
    expect(page.locator("#notice")).to_contain_text("Saved different")
    find(page, "whisk")
    page.keyboard.press("u")
    expect(page.locator("#notice")).to_contain_text("return to the questions")
    [(_, a, b)] = verdicts(report)
    page.keyboard.press("Escape")
    expect(page.locator("#found")).to_be_hidden()
    page.keyboard.press("u")
    expect(page.locator("#notice")).to_contain_text(re.compile(f"Took back different .*{a}.*{b}"))
    assert verdicts(report) == []


def test_search_finds_a_later_record_and_joins_it(review, report, page):
    page.goto(review())
    find(page, "whisk")
    night(2, offers(e=f"Schneebesen {EVIL}"))
    page.get_by_role("button", name="Join with another").click()
    find(page, "schneebesen")
    expect(page.locator("#found article")).to_contain_text(EVIL)
    page.get_by_role("button", name="Join with this one").click()
    expect(page.get_by_role("button", name="Split off")).to_have_count(3)
    assert ["c:1", "d:1", "e:1"] in groups(report("export"))
    page.keyboard.press("u")
    expect(page.locator("#notice")).to_contain_text("Took back the join")
    assert ["e:1"] in groups(report("export"))


def test_a_large_entity_says_how_many_it_has_and_one_undo_mends_a_split(review, report, page):
    night(2, offers(**{f"shop{n:02}": "Brenna Desk Lamp L900" for n in range(45)}))
    before = entity_ids(report("export"))
    page.goto(review())
    find(page, "lamp shop44")
    expect(page.locator("#found")).to_contain_text("30 of its 45 members")
    expect(page.get_by_role("button", name="Split off shop44:1")).to_be_visible()
    page.get_by_role("button", name="Show all").click()
    page.get_by_role("button", name="Split off shop40:1").click()
    expect(page.get_by_role("status")).to_contain_text("1 answered")
    assert ["shop40:1"] in groups(report("export"))
    report("undo")
    assert (verdicts(report), entity_ids(report("export"))) == ([], before)


def test_labelling_keeps_what_the_user_edits_meanwhile(review, report, page):
    report("calibrate", "-o", "pairs.csv", "--size", 3)
    pairs = [(row["a"], row["b"]) for row in csv.DictReader(Path("pairs.csv").read_text("utf-8-sig").splitlines())]
    page.goto(review("--pairs", "pairs.csv"))
    expect(page.get_by_role("status")).to_contain_text("3 waiting")
    lines = [
        "My labels",
        "a;b;Verdict;note",
        *(f"{a};{b};{v};ask Zoë" for (a, b), v in zip(pairs, ("", "", "n"), strict=True)),
    ]
    Path("pairs.csv").write_text("\n".join(lines))
    page.keyboard.press("s")
    expect(page.get_by_role("status")).to_contain_text("1 waiting")
    assert Path("pairs.csv").read_text() == "\n".join(lines).replace(";;", ";same;", 1)


def test_a_stopped_server_is_started_again_by_the_command_shown(review, report, page, tmp_path):
    report("calibrate", "-o", "my pairs.csv", "--size", 2)
    page.goto(address := review("--pairs", "my pairs.csv"))
    expect(page.get_by_role("status")).to_contain_text("2 waiting")
    review.processes[0].send_signal(signal.SIGINT)
    review.processes[0].wait(20)
    page.keyboard.press("s")
    expect(page.get_by_role("alert")).to_contain_text(f"--store {tmp_path / 's.db'} --pairs '{tmp_path}/my pairs.csv'")
    assert review(*shlex.split(page.get_by_role("alert").inner_text().splitlines()[-1])[2:]) == address
    page.keyboard.press("s")
    expect(page.get_by_role("status")).to_contain_text("1 waiting")


def test_my_unmatched_products_are_offered_candidates_with_pictures_on_request(review, report, page):
    pictured = {"title": "Sonaro Speaker Box Mini", "images": [{"src": "/mini.png"}], "url": "https://x.example/p/1"}
    mine = [{"source": "me", "id": n, "title": each} for n, each in enumerate(["Sonaro Speaker Maxi", "Tavero Towel"])]
    night(2, mine + offers(x=pictured, y=f"Sonaro Soundbar {EVIL}", z="Tavero Toaster T1"), reference="me")
    asked = []
    page.route("https://x.example/**", lambda route: (asked.append(route.request.url), route.abort()))
    page.goto(review("--only", "unmatched"))
    expect(page.get_by_role("status")).to_contain_text("2 waiting")
    expect(page.locator("#candidates button").first).to_contain_text("Speaker Box Mini")
    assert asked == []
    with page.expect_request("https://x.example/mini.png"):
        page.keyboard.press("p")
    page.locator("#candidates button", has_text=EVIL).click()
    expect(page.locator("h3").last).to_contain_text("Soundbar")
    page.keyboard.press("s")
    expect(page.locator("#candidates button", has_text=EVIL)).to_have_count(0)
    for waiting in (1, 0):
        page.keyboard.press("n")
        expect(page.get_by_role("status")).to_contain_text(f"{waiting} waiting")
    assert {("same", "me:0", "y:1"), ("different", "me:0", "x:1"), ("different", "me:1", "z:1")} <= {*verdicts(report)}
    assert report("review", "--only", "unmatched", "--format", "jsonl") == []


PHONE = {"width": 375, "height": 667}


def click(page, name):
    expect(page.locator("body")).not_to_have_class("settling")
    page.get_by_role("button", name=name).click()


def restart(review, address, *options):
    review.processes[-1].send_signal(signal.SIGINT)
    review.processes[-1].wait(20)
    assert review(*options, "--port", address.split(":")[2].strip("/")) == address


def test_a_join_is_decided_on_the_members_that_were_chosen(review, report, page):
    code = {"gtin": "4018735629041"}
    night(2, offers(e=code | {"title": "Kettle"}, f=code | {"title": "Wasserkocher"}))
    page.goto(review())
    find(page, "whisk")
    page.get_by_label("Tick d:1").check()
    click(page, "Join with another")
    find(page, "wasserkocher")
    click(page, "Join with this one")
    expect(page.locator("#notice")).to_contain_text("Saved the join")
    assert verdicts(report) == [("same", "d:1", "f:1")]


def test_a_join_of_two_of_my_products_warns_first(review, report, page):
    night(2, priced("Brenna Kettle", me=5) + priced("Wasserkocher", me=6), reference="me")
    page.goto(review())
    find(page, "kettle")
    click(page, "Join with another")
    find(page, "wasserkocher")
    click(page, "Join with this one")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("merges your own.*Kettle.*Wasserkocher", re.S))
    page.keyboard.press("Escape")
    expect(page.locator("#found h2")).to_be_focused()
    assert verdicts(report) == []
    click(page, "Join with this one")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("y")
    expect(page.locator("#notice")).to_contain_text("Saved the join")
    assert [row["sku"] for row in report("matrix", "--only", "unmatched")] == ["Brenna Kettle", "Wasserkocher"]


def test_two_members_are_split_off_together_and_pull_in_no_product_of_mine(review, report, page):
    lamp = "Brenna Desk Lamp L900"
    mine = [{"source": "me", "id": number, "title": lamp} for number in (1, 2)]
    night(2, mine + offers(e=lamp, f=lamp, g=lamp), reference="me")
    before = entity_ids(report("export"))
    page.goto(review())
    find(page, "lamp")
    for name in ("f:1", "g:1"):
        page.get_by_label(f"Tick {name}").check()
    click(page, "Split off these 2 together")
    expect(page.locator("#notice")).to_contain_text("Saved the split")
    assert ["f:1", "g:1"] in groups(report("export"))
    assert [row["e"] is None for row in report("matrix", "--only", "matched")] == [True]
    click(page, "Undo")
    expect(page.locator("#notice")).to_contain_text("Took back the split")
    assert (verdicts(report), entity_ids(report("export"))) == ([], before)


@pytest.mark.parametrize("options", [(), ("--pairs", "pairs.csv")], ids=["queue", "sample"])
def test_each_tab_undoes_only_its_own_steps(review, report, page, options):
    def saved():
        return [each.verdict for each in read_decisions("pairs.csv")] if options else [v for v, *_ in verdicts(report)]

    Path("pairs.csv").write_text("a,b,verdict\na:0,b:0,\na:1,b:1,\n")
    other = page.context.new_page()
    address = review(*options)
    for tab in (page, other):
        tab.goto(address)
        expect(tab.get_by_role("status")).to_contain_text("2 waiting")
    click(page, "Same")
    expect(page.get_by_role("status")).to_contain_text("1 waiting")
    click(other, "Same")
    expect(other.locator("#notes")).to_contain_text("settled already")
    expect(other.get_by_role("button", name="Undo")).to_be_disabled()
    click(other, "Different")
    expect(other.get_by_role("status")).to_contain_text("0 waiting")
    click(page, "Same")
    expect(page.get_by_role("alert")).to_contain_text("different")
    expect(page.get_by_role("status")).to_contain_text("0 waiting")
    assert saved() == ["same", "different"]
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("0 waiting")
    page.keyboard.press("u")
    expect(page.locator("#notice")).to_contain_text("Took back same")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    assert saved() == ["different"]


def test_undo_works_after_a_restart_and_says_when_there_is_nothing_left_to_undo(review, report, page):
    page.goto(address := review())
    for waiting in (1, 0):
        click(page, "Different")
        expect(page.get_by_role("status")).to_contain_text(f"{waiting} waiting")
    restart(review, address)
    click(page, "Undo")
    expect(page.locator("#notice")).to_contain_text("Took back different")
    assert len(verdicts(report)) == 1
    report("undo")
    click(page, "Undo")
    expect(page.locator("#notes")).to_contain_text("Nothing was undone")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()


def test_a_refused_product_stays_away_after_a_restart(review, report, page):
    kinds = ["Drill", "Saw", "Sander", "Router", "Hammer", "Planer", "Grinder"]
    theirs = [{"source": "x", "id": each, "title": f"Norvik Cordless {each} X{n}00"} for n, each in enumerate(kinds)]
    mine = [*offers(me="Norvik Cordless Set"), {"source": "me", "id": 2, "title": "Qqq"}]
    night(2, mine + theirs, reference="me", match_threshold=0.99, review_threshold=0.99)
    page.goto(address := review("--only", "unmatched"))
    click(page, "None of these")
    expect(page.get_by_role("status")).to_have_text("1 answered, 0 skipped, 0 waiting")
    # An offer that is matched to another of my products is no candidate any more, which frees its place.
    report("decide", "same", "me:2", next(b for _, _, b in verdicts(report) if b.startswith("x:")))
    restart(review, address, "--only", "unmatched")
    page.reload()
    expect(page.locator("#ask")).to_have_text("Nothing is waiting.")


@pytest.mark.parametrize("size", [PHONE, {"width": 1300, "height": 760}], ids=["phone", "desktop"])
def test_errors_undo_and_back_are_on_screen_far_down_the_results(review, report, page, size):
    night(2, offers(**{f"shop{n:02}": "Brenna Desk Lamp L900" for n in range(28)}))
    report("decide", "same", "shop26:1", "shop27:1")
    page.set_viewport_size(size)
    page.goto(review())
    find(page, "lamp")
    click(page, "Split off shop27:1")
    expect(page.get_by_role("alert")).to_contain_text("contradicts")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    click(page, "Split off shop25:1")
    expect(page.locator("#notice")).to_contain_text("Saved the split")
    for name in ("Undo", "Back"):
        expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)
    click(page, "Undo")
    expect(page.locator("#notice")).to_contain_text("Took back the split")
    click(page, "Back")
    expect(page.locator("#sides")).to_be_in_viewport()


def test_a_phone_shows_both_sides_above_the_buttons(review, page):
    page.set_viewport_size(PHONE)
    page.goto(review())
    expect(page.locator("h3")).to_have_count(2)
    buttons = page.locator("#controls").bounding_box()
    for title in page.locator("h3").all():
        box = title.bounding_box()
        assert box["y"] + box["height"] < buttons["y"]
    expect(page.locator("#keys")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_shortcuts_work_under_other_keyboard_layouts(review, report, page):
    def press(key, code, status):
        page.dispatch_event("body", "keydown", {"key": key, "code": code})
        expect(page.get_by_role("status")).to_have_text(status)

    page.goto(review())
    expect(page.get_by_role("status")).to_contain_text("2 waiting")
    press("ל", "KeyK", "0 answered, 1 skipped, 1 waiting")
    press("ו", "KeyU", "0 answered, 0 skipped, 2 waiting")
    press("ד", "KeyS", "1 answered, 0 skipped, 1 waiting")
    press("d", "KeyH", "2 answered, 0 skipped, 0 waiting")  # Dvorak has Latin letters, and they count.
    press(".", "Slash", "2 answered, 0 skipped, 0 waiting")
    expect(page.get_by_role("searchbox")).to_be_focused()
    assert [verdict for verdict, *_ in verdicts(report)] == ["same", "different"]


LEFT_EDGES = """(line, parts) => {
  const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const place = walker.currentNode.data.indexOf(parts.join(" "));
    if (place < 0) continue;
    return [place, place + parts[0].length + 1].map((start) => {
      const range = new Range();
      range.setStart(walker.currentNode, start);
      range.setEnd(walker.currentNode, start + 1);
      return range.getBoundingClientRect().left;
    });
  }
}"""


def test_hebrew_evidence_keeps_a_quantity_whole_and_case_is_no_difference(review, page):
    one = {"title": "חטיף במבה אסם 18 גרם", "brand": "OSEM", "colour": "Red"}
    other = {"title": "חטיף במבה נוגט", "brand": "Osem", "colour": "Blue"}
    night(2, offers(e=one, f=other))
    Path("pairs.csv").write_text("a,b,verdict\ne:1,f:1,\n")
    page.goto(review("--pairs", "pairs.csv"))
    expect(page.locator("dd mark")).to_have_text(["Red", "Blue"])
    line = page.locator("#evidence li", has_text=re.compile("[א-ת].*18 g")).first
    number, unit = line.evaluate(LEFT_EDGES, ["18", "g"])
    assert 0 < unit - number < 30
