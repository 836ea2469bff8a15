import json
import random
from pathlib import Path

import pytest
from labelled import OTHER_SETS, entity_by_id, read_set
from offers import groups
from scoring import score

from scrapy_entityres import EntityResError, resolve
from scrapy_entityres.config.values import COMPARATORS
from scrapy_entityres.matching.blocking import by_size
from scrapy_entityres.matching.scoring.comparators import comparator

CASES = Path(__file__).parents[1] / "cases"
COMPANIES = [json.loads(line) for path in CASES.glob("*companies.jsonl") for line in path.read_text().splitlines()]
WORDS = [
    f"{a}{b}{c}" for a in ("bel", "dor", "kan", "mis", "tur", "vox") for b in "aeiou" for c in ("ld", "nt", "sk", "rm")
]


def pair(one, other, profile, **settings):
    records = [{"source": source, "id": "1"} | each for source, each in zip("ab", (one, other), strict=True)]
    return len(resolve(records, profile, **settings)) == 1


def article(seed, length=150):
    rng = random.Random(seed)
    return " ".join(rng.choice(WORDS) + rng.choice(WORDS)[:3] for _ in range(length))


@pytest.mark.parametrize("case", COMPANIES, ids=lambda case: case["kind"])
def test_company_cases(case):
    assert pair(case["a"], case["b"], "organization") == case["same"]


@pytest.mark.parametrize("profile", ["organization", "text"])
@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("深圳市腾讯计算机系统有限公司", "深圳腾讯计算机系统有限公司", True),
        ("北京市朝阳区建国路93号", "北京朝阳区建国路93号", True),
        ("北京市朝阳区建国路九十三号", "北京 朝陽區 建國路 ９３ 號", True),
        ("北京市朝阳区建国路93号", "北京市朝阳区建国路98号", False),
        ("北京市丰台区", "北京市丰台区科技园", False),
    ],
)
def test_chinese(profile, one, other, same):
    assert pair({"name": one}, {"name": other}, profile) == pair({"address": one}, {"address": other}, profile) == same


def test_a_chain_s_hotline_joins_no_branches():
    rows = [{"name": "Larkmoor Coffee", "address": f"{n} Quay Road", "phone": "0800 555 0142"} for n in (12, 90, 340)]
    # A phone that answers at only two addresses is taken for one branch that moved.
    assert [len(resolve(branches, "organization")) for branches in (rows[:2], rows)] == [1, 3]


def test_the_user_s_own_ignorable_words(tmp_path):
    (tmp_path / "words.toml").write_text('noise = ["旗舰店"]')
    names = {"name": "砚舟茶业"}, {"name": "砚舟茶业旗舰店"}
    assert (pair(*names, "text"), pair(*names, "text", vocabulary=[tmp_path / "words.toml"])) == (False, True)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Karla", "Carla", False),
        (
            "The quick brown fox jumps over the lazy dog by the river",
            "A quick brown fox jumped over a lazy dog by the river",
            True,
        ),
        ("Jonathan Whitmore", "Whitmore, Jonathon", True),
        ("14 Mill Street, Exampleton", "14 Mill St Exampelton", True),
        ("14 Mill Street, Exampleton", "41 Mill Street, Exampleton", False),
        ("14 Oak Street, Exampleton", "14 Elm Street, Exampleton", False),
        ("???", "!!!", False),
    ],
)
def test_texts(one, other, same):
    assert (len(resolve([one, other], "text")) == 1) == same


@pytest.mark.parametrize(("all_pairs", "indexed"), [(1000, 1000), (0, 1000), (0, 0)])
def test_each_way_of_blocking_finds_the_misspelt_copies(monkeypatch, all_pairs, indexed):
    monkeypatch.setattr(by_size, "_ALL_PAIRS", all_pairs)
    monkeypatch.setattr(by_size, "_INDEXED", indexed)
    texts = [article(seed, 4) for seed in range(150)]
    found = resolve(texts + [text[:12] + text[13:] for text in texts], "text")
    assert groups(found) == sorted(sorted([f"input:{n}", f"input:{n + 150}"]) for n in range(1, 151))


@pytest.mark.parametrize("name", COMPARATORS)
def test_a_comparator_ranks_same_near_and_far(name):
    texts = ["100", "100", "98", "7"] if name == "numeric" else ["robert ash", "robert ash", "robret ash", "lina zhu"]
    same, near, far = comparator(name)(texts[:1] * 3, texts[1:])
    assert pytest.approx(same) == 1 and same >= near >= far and far < 0.6


def test_a_second_list_of_strings_adds_to_a_store(report):
    for lines in (["Whisk", "Whisk"], ["Kettle"], ["Kettle"]):
        resolve(lines, "text", store="s.db")
    assert sorted((each["text"], len(each["source_ids"])) for each in report("export")) == [("Kettle", 1), ("Whisk", 2)]


def test_weighted_fields_and_a_missing_one():
    compare = {"name": {"comparator": "jaro_winkler", "weight": 0.5}, "address": 0.3, "phone": 0.2}
    one = {"name": "Martha Quill", "address": "5 Quay Road", "phone": "555 0100"}
    assert pair(one, {"name": "Marhta Quill", "phone": "5550100"}, "record", compare=compare)
    assert not pair(one, one | {"address": "90 Elm Court", "phone": "555 7342"}, "record", compare=compare)
    with pytest.raises(EntityResError, match="every field a weight, or none"):
        resolve([one], "record", compare={"name": 1, "phone": "exact"})


def test_small_fields_that_agree_do_not_outweigh_the_name():
    rows = [
        {"id": name[:4], "name": name, "town": "Leeds", "born": 1970}
        for name in ("Martha Quill", "Marhta Quill", "John Ash")
    ]
    assert groups(resolve(rows, "record")) == [["input:John"], ["input:Marh", "input:Mart"]]


def test_a_function_of_the_user_s_own_compares_raw_values():
    compare = {"code": {"comparator": lambda a, b: float(a[0] == b[0]), "weight": 1}}
    assert [pair({"code": "X1"}, {"code": code}, "record", compare=compare) for code in ("X9", "x1")] == [True, False]


def test_weights_are_estimated_without_labels():
    rng, rows = random.Random(0), []
    for number in range(300):
        person = {"name": article(number, 2), "town": rng.choice(WORDS[:4]), "born": rng.randint(1940, 2000)}
        copy = person | rng.choice([{"name": person["name"][1:]}, {"town": None}, {"name": person["name"] + " jr"}])
        rows += [person | {"source": "a", "id": number}, copy | {"source": rng.choice("ab"), "id": f"{number}x"}]
    assert (
        sum(len(group) == 2 and group[1][2:].rstrip("x") == group[0][2:] for group in groups(resolve(rows, "record")))
        > 290
    )


def worded_freely(source, number):
    name, rng = article(number, 3).split(), random.Random(f"{source}{number}")
    if source == "a":
        title = f"{name[0]} {name[1]} QX-{number}7 {name[2]}"
    else:
        title = f"{rng.choice(WORDS)} {name[2]} qx{number}7 {' '.join(rng.sample(WORDS, 3))} {name[0]}"
    return {"source": source, "id": number, "title": title, "description": article(rng.random(), 30)}


def test_freely_worded_records_pair_off_by_tf_idf(incremental, entityres):
    rows = [worded_freely(source, number) for source in "ab" for number in range(100, 400)]
    found = groups(resolve(rows[:-1], "record", store="s.db"))
    assert found == [*([f"a:{n}", f"b:{n}"] for n in range(100, 399)), ["a:399"]]
    assert groups(resolve([rows[-1], worded_freely("b", 500)], "record", store="s.db")) == [
        ["a:399", "b:399"],
        ["b:500"],
    ]
    assert "TF-IDF similarity" in entityres("explain", "--store", "s.db", "a:100", "b:100")[1]


def test_two_lists_of_different_people_do_not_pair_off():
    rng = random.Random(0)
    names = rng.sample([f"{first} {last}" for first in WORDS[::8] for last in WORDS[3::8]], 100)
    rows = [
        {"source": "ab"[n % 2], "name": name, "town": rng.choice(WORDS[:6]), "born": 1900 + n}
        for n, name in enumerate(names)
    ]
    assert len(resolve([*rows, rows[0] | {"source": "b", "town": None}], "record")) == 100


@pytest.mark.parametrize(("name", "least"), [("abt_buy", 0.93), ("grocery_pl", 0.9)])
def test_record_does_about_as_well_as_tf_idf_on_product_titles(data, name, least):
    labelled = read_set(data / name)
    found = resolve(labelled.rows, "record")
    assert score(labelled, entity_by_id(found)).f1 > least
    assert groups(resolve(labelled.rows[::-1], "record")) == groups(found)


def test_neighbours_are_not_taken_for_matches(data):
    labelled = read_set(data / "fodors_zagats")
    assert score(labelled, entity_by_id(resolve(labelled.rows, "record"))).precision > 0.95


def test_a_repost_merges_and_an_article_with_the_same_footer_does_not():
    text, footer = article(1), article(2, 50)
    assert pair({"text": text}, {"text": f"{article(3, 10)} {text[100:]} {footer}"}, "document")
    assert not pair({"text": f"{text} {footer}"}, {"text": f"{article(4)} {footer}"}, "document")


def test_log_lines_are_counted_by_template(entityres, tmp_path):
    lines = [
        *(
            f"Mar  {n} 06:55:4{n} Request 7f3a9c2{n}-d04b-58e6-a1c3-00000000abcd from 10.0.0.{n}:80 took {n} ms"
            for n in (1, 2)
        ),
        *(f"Can't open {path}" for path in ("/var/data/a", "C:\\Users\\b", "/var/data/a")),
        *(f"Invalid user {name} logged out" for name in ("root", "ann", "bo", "cy")),
        *(f"The worker has {state}" for state in ("started", "stopped", "failed", "paused")),
    ]
    (tmp_path / "app.log").write_text("\n".join(lines))
    found = [json.loads(line) for line in entityres("resolve", "app.log", "--profile", "log")[1].splitlines()]
    counts = {each["template"]: each["count"] for each in found if each["count"] > 1}
    assert counts == {"<*> Request <*> from <*> took <*>": 2, "Can't open <*>": 3, "Invalid user <*> logged out": 4}
    assert [each["count"] for each in resolve([{"message": "Disk full"}] * 3, "log")] == [3]


@pytest.mark.parametrize(
    ("profile", "make", "copy"),
    [
        ("organization", lambda n: {"name": article(n, 2), "address": f"{n + 1} Mill Lane"}, "{} Ltd"),
        ("record", lambda n: {"name": article(n, 3), "town": article(n + 99, 1)}, "{}s"),
        ("text", lambda n: {"text": article(n, 4)}, "{}s"),
        ("document", lambda n: {"text": article(n)}, "Reposted: {}"),
        ("log", lambda n: {"text": f"{article(n, 3)} 5"}, "{}7"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_profile_works_in_a_store_with_explain_and_decisions(report, entityres, incremental, profile, make, copy):
    assert resolve([], profile) == []
    rows = [{"source": "ab"[n % 2], "id": n} | make(n) for n in range(40)]
    resolve(rows, profile, store="s.db")
    name, value = next(iter(make(0).items()))
    [survivor] = resolve([rows[0] | {"source": "b", name: copy.format(value)}], profile, store="s.db")
    assert survivor["source_ids"] == ["a:0", "b:0"]
    assert "Merged: both" in entityres("explain", "--store", "s.db", "a:0", "b:0")[1]
    assert "Not merged" in entityres("explain", "--store", "s.db", "a:0", "b:1")[1]
    report("decide", "different", "a:0", "b:0")
    assert len(report("resolve", "--full")) == 41
    assert {"a:0", "b:0"} not in [{row["a"], row["b"]} for row in report("review", "--format", "jsonl")]


@pytest.mark.parametrize(
    ("name", "least"),
    {"fodors_zagats": 0.98, "chicago_sites": 0.88, "companies_zh": 0.93, "dblp_acm": 0.98, "news_ur": 0.93,
     "news_planted": 1, "loghub": 0.99}.items(),
)  # fmt: skip
def test_public_sets_in_any_order(data, name, least):
    labelled = read_set(data / name)
    found = resolve(labelled.rows, OTHER_SETS[name])
    assert score(labelled, entity_by_id(found)).f1 >= least
    assert groups(resolve(labelled.rows[::-1], OTHER_SETS[name])) == groups(found)
