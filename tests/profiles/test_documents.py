import random

import pytest
from offers import groups

from scrapy_entityres import resolve
from scrapy_entityres.runs.resolving import store_resolver

STORIES = {
    "Harbour bridge reopens to traffic": "The harbour bridge reopened on Monday after nine months of repairs to its "
    "cables and its deck, and commuters queued from dawn.",
    "Museum unveils dinosaur wing": "A new wing at the county museum shows forty fossil skeletons that were dug from a "
    "quarry last spring by volunteers.",
    "Rovers snatch late winner": "Rovers beat United two to one on Saturday when their young striker headed home a "
    "corner deep into stoppage time.",
    "Bakers protest flour prices": "Dozens of bakers marched to parliament yesterday, saying that dearer flour "
    "will close many village shops by winter.",
}
COOKIES = (
    "We use cookies and similar technologies to run this site, to measure its audience and to show adverts. We and our "
    "partners store and read information on your device, such as unique identifiers. Some of them rely on legitimate "
    "interest. By clicking Accept all you agree to this. You can withdraw your consent at any time on the page of "
    "settings. Read our privacy policy to learn more about how long each kind of data is kept, and who sees it."
)
FOOTER = (
    "The Example Courier has served the valley since 1887 and belongs to a trust that its staff elect. Our reporters "
    "follow the editors' code, and we correct mistakes promptly. Write to the newsroom at 4 Mill Lane if something is "
    "wrong. Letters may be shortened. Back issues are held by the county library, where anyone can read them on "
    "weekdays between nine and five. The paper is printed on recycled stock and delivered by bicycle wherever possible."
)
TITLES = list(STORIES)


def article(source, number, notice="", **fields):
    title = TITLES[number]
    return {"source": source, "id": number, "title": title, "text": f"{STORIES[title]} {notice}"} | fields


def filler(source, count):
    rng = random.Random(source)
    words = ["".join(rng.choices("bdklmnaeiou", k=6)) for _ in range(2000)]
    return [{"source": source, "id": f"f{n}", "text": " ".join(rng.choices(words, k=60))} for n in range(count)]


def matches(rows, **settings):
    return [group for group in groups(resolve(rows, "document", **settings)) if len(group) > 1]


@pytest.mark.parametrize("notice", [COOKIES, FOOTER], ids=["cookies", "footer"])
@pytest.mark.parametrize("layout", ["{story} {notice}", "{notice} {story}", "{notice} {story} {notice}"])
@pytest.mark.parametrize("has_titles", [True, False])
def test_articles_that_share_boilerplate_stay_apart_and_meet_their_reposts(notice, layout, has_titles):
    rows = [article("a", n, text=layout.format(story=STORIES[title], notice=notice)) for n, title in enumerate(TITLES)]
    rows += [article("b", 0), rows[1] | {"id": "again", "text": f"Updated: {rows[1]['text']}"}]
    rows = [row | {"title": row["title"] * has_titles} for row in rows]
    assert matches(rows) == matches(rows[::-1]) == [["a:0", "b:0"], ["a:1", "a:again"]]


@pytest.mark.parametrize("notice", [COOKIES, FOOTER], ids=["cookies", "footer"])
def test_pages_with_nothing_but_a_title_and_a_notice_stay_apart(notice):
    rows = [article("a", n, text=notice) for n in range(4)]
    assert matches([*rows, rows[0] | {"id": "again"}]) == [["a:0", "a:again"]]


def test_a_known_notice_needs_no_third_article_and_no_common_site():
    assert matches([article("a", 0, COOKIES), article("b", 1, COOKIES), article("c", 1)]) == [["b:1", "c:1"]]


def test_an_article_that_runs_into_a_notice_is_kept():
    rows = [article("a", n, text=f"{STORIES[title][:-1]} {COOKIES}", title="") for n, title in enumerate(TITLES)]
    assert matches([*rows, article("b", 0, title="")]) == [["a:0", "b:0"]]


def test_chinese_boilerplate():
    stories = [
        "跨海大桥周一恢复通车，清晨便有车辆排队等候。",
        "县博物馆新馆展出四十具恐龙化石骨架标本。",
        "主队前锋补时阶段头球破门，帮助球队二比一获胜。",
    ]
    footer = (
        "示例日报创刊于一九五二年，由本地新闻工作者共同经营，欢迎读者来信指正，编辑部设在文澜路八十八号，工作日全天接待来访。"
        * 2
    )
    rows = [{"source": "a", "id": n, "text": story + footer} for n, story in enumerate(stories)]
    assert matches([*rows, {"source": "b", "id": 0, "text": stories[0]}]) == [["a:0", "b:0"]]


def test_many_copies_in_one_source_are_no_boilerplate():
    story = " ".join(STORIES.values())
    copies = [story, f"(Wire) {story}", f"{story} More soon.", story.replace("Monday", "Tuesday"), story[:-60]]
    titles = [*TITLES, "Repairs end on harbour bridge"]
    rows = [{"source": "a", "id": n, "title": titles[n], "text": text} for n, text in enumerate(copies)]
    assert matches(rows) == [[f"a:{n}" for n in range(5)]]


def test_a_story_that_many_sites_carry_is_no_boilerplate():
    rows = [{"source": f"s{n}", "id": 1, "text": f"{lead} {FOOTER}"} for n, lead in enumerate(STORIES.values())]
    assert matches(rows) == [[f"s{n}:1" for n in range(4)]]


@pytest.mark.parametrize("known", [3, 1])
def test_an_incremental_resolve_leaves_boilerplate_out(monkeypatch, incremental, report, known):
    rows = [article("a", n, FOOTER) for n in range(4)]
    resolve([*rows[:known], article("b", 3), *filler("b", 40)], "document", store="s.db")
    monkeypatch.setattr(store_resolver.StoreResolver, "_resolve_fully", lambda *_, **__: pytest.fail("a full resolve"))
    assert matches([*rows[known:], article("b", 2)], store="s.db") == [["a:2", "b:2"], ["a:3", "b:3"]]
