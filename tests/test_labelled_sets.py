"""The labelled sets are built from pinned commits. A tiny repository stands in for GitHub."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from labelled import read_set

from labelled_sets import origins, output
from labelled_sets.__main__ import main
from labelled_sets.barcodes import by_barcode
from labelled_sets.converters import CONVERTERS
from labelled_sets.git import Clones, Origin
from labelled_sets.labels import Offer, set_of_pairs
from labelled_sets.tables import csv_rows

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

UPSTREAM = {
    "data/Abt_Buy.csv": "id;Dataset;name;description;price\n"
    "1;Abt;Norvik Whisk;Ask ann@shop.example;5\n"
    "2;Buy;Whisk by Norvik;;\n"
    "3;Buy;Brenna Kettle;NULL;20\n",
    "data/abt_buy_perfectMapping.csv": "idAbt;idBuy\n1;2\n",
}
EXPECTED = {
    "records.jsonl": '{"id": "r000000", "source": "buy", "price": "20", "title": "Brenna Kettle"}\n'
    '{"id": "r000001", "source": "buy", "title": "Whisk by Norvik"}\n'
    '{"id": "r000002", "source": "abt", "description": "Ask someone@example.com", "price": "5", '
    '"title": "Norvik Whisk"}\n',
    "truth.csv": "id,entity\nr000000,e000000\nr000001,e000001\nr000002,e000001\n",
}


def git(folder, *arguments):
    return subprocess.check_output(["git", "-C", folder, *arguments], text=True).strip()


def commit(repository, files):
    for path, text in files.items():
        (repository / path).parent.mkdir(parents=True, exist_ok=True)
        (repository / path).write_text(text)
    git(repository, "add", "--all")
    git(repository, "commit", "--quiet", "--message", "Change the data")
    return Origin("maker/shops", git(repository, "rev-parse", "HEAD"))


def written(name="abt_buy"):
    return {path.name: path.read_text() for path in Path("sets", name).glob("*")}


@pytest.fixture(autouse=True)
def local_git(tmp_path, monkeypatch):
    """Git may use only local files, and finds GitHub's repositories in the folder `hub`."""
    (tmp_path / "gitconfig").write_text(
        f'[url "{tmp_path.as_uri()}/hub/"]\ninsteadOf = https://github.com/\n'
        "[uploadpack]\nallowFilter = true\n"
        "[user]\nname = Maker\nemail = maker@example.com\n"
    )
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """The repository of abt_buy, which has moved on since its pinned commit."""
    repository = tmp_path / "hub" / "maker" / "shops"
    repository.mkdir(parents=True)
    git(repository, "init", "--quiet")
    repository.with_suffix(".git").symlink_to(repository / ".git")
    monkeypatch.setattr(origins, "LEIPZIG", commit(repository, UPSTREAM | {"unused.bin": "a large file"}))
    commit(repository, {"data/abt_buy_perfectMapping.csv": "idAbt;idBuy\n1;3\n"})
    lines = [f"{hashlib.sha256(text.encode()).hexdigest()}  abt_buy/{name}\n" for name, text in EXPECTED.items()]
    (tmp_path / "SHA256SUMS").write_text("".join(lines))
    monkeypatch.setattr(output, "CHECKSUMS", tmp_path / "SHA256SUMS")
    return repository


def test_a_set_is_downloaded_at_its_pinned_commit(upstream, capsys):
    assert main(["sets", "abt_buy"]) == 0
    assert written() == EXPECTED
    assert capsys.readouterr().out == "abt_buy: 3 records, checksums match\n"
    assert len(set(read_set(Path("sets/abt_buy")).truth.values())) == 2


def test_only_the_needed_files_are_downloaded_and_only_once(upstream):
    assert main(["first", "abt_buy", "--cache", "kept"]) == 0
    objects = git("kept/maker/shops.git", "rev-list", "--objects", "--all", "--missing=print").splitlines()
    assert [each for each in objects if each.startswith("?")] == ["?" + git(upstream, "rev-parse", "HEAD:unused.bin")]
    shutil.rmtree("hub")
    assert main(["sets", "--cache", "kept", "abt_buy"]) == 0
    assert written() == EXPECTED


@pytest.mark.parametrize(
    "clone", ["mine/shops", "mine/maker/shops", "--bare mine/shops.git", "--bare mine/maker/shops"]
)
def test_existing_clones_are_read(upstream, clone):
    git(".", "clone", "--quiet", upstream, *clone.split())
    shutil.rmtree("hub")
    assert main(["sets", "abt_buy", "--clones", "mine"]) == 0
    assert written() == EXPECTED


@pytest.mark.parametrize("options", [[], ["--clones", "hub"]], ids=["downloaded", "existing"])
@pytest.mark.parametrize("missing", ["repository", "commit", "file"])
def test_what_is_missing_is_named(upstream, monkeypatch, capsys, options, missing):
    (upstream / "data/Abt_Buy.csv").unlink()
    origin, named = {
        "repository": (origins.LEIPZIG._replace(repository="maker/gone"), "maker/gone"),
        "commit": (origins.LEIPZIG._replace(commit="1" * 40), f"commit {'1' * 40}"),
        "file": (commit(upstream, {}), '"data/Abt_Buy.csv"'),
    }[missing]
    monkeypatch.setattr(origins, "LEIPZIG", origin)
    assert main(["sets", "abt_buy", *options]) == 1
    first_line = capsys.readouterr().err.splitlines()[0]
    assert first_line.startswith("abt_buy: ")
    assert origin.repository in first_line
    assert named in first_line


def test_the_other_sets_are_built_after_one_fails(upstream, capsys):
    assert main(["sets", "lego_de", "abt_buy", "--clones", "hub"]) == 1
    assert written() == EXPECTED
    assert capsys.readouterr().err.endswith("Not built: lego_de\n")


def test_a_set_with_another_checksum_is_written_only_on_request(upstream, monkeypatch, capsys):
    monkeypatch.setattr(origins, "LEIPZIG", Origin("maker/shops", git(upstream, "rev-parse", "HEAD")))
    assert main(["sets", "abt_buy"]) == 1
    assert "abt_buy: the SHA-256 of truth.csv is" in capsys.readouterr().err
    assert written() == {}
    assert main(["sets", "abt_buy", "--no-check"]) == 0
    assert written()["records.jsonl"] == EXPECTED["records.jsonl"]


def test_an_unknown_set_is_refused_with_the_known_ones(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["sets", "abt"])
    assert 'there is no set "abt". The sets are abt_buy, ' in capsys.readouterr().err


def test_a_folder_s_files_are_listed_whatever_their_script(upstream):
    origin = commit(upstream, {"labels/õun.csv": "", "labels/a b.csv": "", "labels/notes.txt": ""})
    snapshot = Clones(Path("kept"), downloads=True).snapshot(origin)
    assert snapshot.paths_in("labels", ".csv") == ["labels/a b.csv", "labels/õun.csv"]


def test_a_barcode_labels_its_offers_and_is_cut_from_them():
    offers = by_barcode(
        [
            Offer({"source": "a", "title": "Whisk 4006381333931"}, "4006381333931"),
            Offer({"source": "a", "title": "The same again"}, "4006381333931"),
            Offer({"source": "b", "title": "Egg whisk"}, "04006381333931.0"),
            Offer({"source": "b", "title": "A wrong check digit"}, "4006381333932"),
            Offer({"source": "b", "title": "An in-store code"}, "2000000000008"),
        ]
    )
    assert list(offers.values()) == [
        Offer({"source": "a", "title": "Whisk"}, "4006381333931"),
        Offer({"source": "b", "title": "Egg whisk"}, "4006381333931"),
    ]


def test_a_pair_that_is_labelled_both_ways_is_left_out():
    records = {title: {"title": title} for title in "abc"}
    labelled = set_of_pairs(records, [("a", "b", True), ("b", "a", False), ("a", "c", True), ("c", "a", True)])
    [(one, other, is_match)] = labelled.pairs
    assert {labelled.records[one]["title"], labelled.records[other]["title"]} == {"a", "c"}
    assert is_match


def test_an_untidy_table_is_read():
    table = "\n\ufeffname,price\nWhisk,5\nKettle\nFan,1,2\n".encode()
    assert csv_rows(table) == [{"name": "Whisk", "price": "5"}, {"name": "Kettle", "price": ""}]


def test_every_set_has_checksums_and_every_origin_is_credited():
    page = (Path(__file__).parents[1] / "docs" / "data.md").read_text("utf-8")
    for name in CONVERTERS:
        assert "records.jsonl" in output.expected_checksums(name)
        assert f"\n| {name} " in page
    for origin in vars(origins).values():
        if isinstance(origin, Origin):
            assert f"| {origin.repository} | `{origin.commit[:10]}` |" in page


@pytest.mark.parametrize("name", CONVERTERS)
def test_the_public_sets_are_the_ones_that_the_command_builds(data, name):
    if not (data / name).is_dir():
        pytest.skip(f"{name} is not in LABELLED_DATA")
    found = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in (data / name).iterdir()}
    assert output.expected_checksums(name).items() <= found.items()
