import pytest
from offers import groups

from scrapy_entityres import resolve

NAME = "Quenby Marine Insurance"


def entities(*rows, **settings):
    """Resolve rows given as fields or as "name@address", each from its own source. Give a letter for each's entity."""
    records = [
        {"source": f"s{place}", "id": "1"}
        | (row if isinstance(row, dict) else dict(zip(("name", "address"), row.split("@"), strict=False)))
        for place, row in enumerate(rows)
    ]
    found = groups(resolve(records, "organization", **settings))
    return "".join(
        next("abcd"[n] for n, group in enumerate(found) if f"s{place}:1" in group) for place in range(len(rows))
    )


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("Halvern GmbH & Co. KG", "Halvern Gesellschaft mit beschränkter Haftung & Compagnie Kommanditgesellschaft"),
        ("Halvern AG", "Halvern Aktiengesellschaft"),
        ("Drewlan Sp. z o.o. Sp. k.", "Drewlan spółka z ograniczoną odpowiedzialnością spółka komandytowa"),
        ("Brivol S.A.S.", "Société par actions simplifiée Brivol"),
        ("Olmeda S.A. de C.V.", "Olmeda Sociedad Anónima de Capital Variable"),
        ("Torvani S.p.A.", "Torvani Società per Azioni"),
        ("Vondel B.V.", "Vondel Besloten Vennootschap"),
        ("ООО «Вектрон»", "Общество с ограниченной ответственностью «Вектрон»"),
        ("Kalvik AB", "Aktiebolaget Kalvik"),
        ("Drevo spol. s r.o.", "Drevo, společnost s ručením omezeným"),
        ("Yılmar San. ve Tic. Ltd. Şti.", "Yılmar Sanayi ve Ticaret Limited Şirketi"),
        ("Quenby PLC", "Quenby Public Limited Company"),
        ("Δέλτον Α.Ε.", "Δέλτον Ανώνυμη Εταιρεία"),
        ("Công ty TNHH Sao Lam", "Công ty trách nhiệm hữu hạn Sao Lam"),
        ("สยามทอง", "บริษัท สยามทอง จำกัด"),
    ],
)
def test_a_legal_form_in_full_is_no_part_of_the_name(short, full):
    assert entities(short, full) == "aa"


@pytest.mark.parametrize(
    "form",
    [
        "{} spółka z ograniczoną odpowiedzialnością",
        "{} spółka akcyjna oddział w Radomiu",
        "Общество с ограниченной ответственностью {}",
        "{} Besloten Vennootschap",
    ],
)
def test_neighbours_are_not_joined_by_their_legal_form(form):
    assert entities(*(f"{form.format(name)}@Długa 4" for name in ("Drewlan", "Stalbor", "DREWLAN"))) == "aba"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("240 West 24th Street, Exampleville", "240 West 34th Street, Exampleville", False),
        ("240 W Twenty-Fourth St", "240 W Thirty-Fourth St", False),
        ("West 24th Street", "West 34th Street", False),
        ("450 5th Ave, New York", "450 5th St, New York", False),
        ("8 County Road 12", "8 County Road 15", False),
        ("100 N Main St", "100 S Main St", False),
        ("100 Main St NW", "100 Main St SE", False),
        ("12 Oak Street, Exampleton", "12 Elm Street, Exampleton", False),
        ("18 Rue de la Paix, Paris", "18 Rue de Rivoli, Paris", False),
        ("12224 Ventura, Los Angeles", "19010 Ventura, Los Angeles", False),
        ("9 Pier Street, Exampleton", "Quay Road, Exampleton", False),
        ("9 Pier Street, Exampleton", "Sampleford, UK", False),
        ("杭州市西湖区文澜路88号", "南京市", False),
        ("240 West 24th Street", "240 W 24 St", True),
        ("240 W Twenty-Fourth St", "240 24th St", True),
        ("12 Eleventh Avenue", "12 11th Ave", True),
        ("240 W 24th St, 3rd Floor", "Floor 5, 240 W 24th St", True),
        ("100 N Main St, South Bend", "100 Main St, S Bend", True),
        *(("9 Pier Street, Leeds", vague, True) for vague in ("", "Leeds", "UK", "Remote", "PO Box 12", "LS1 4AB")),
        ("9 Pier Street", "St Albans", True),
        ("Berliner Straße 7, 80805 München", "80805 München", True),
        ("77 SW 8th St, Miami, FL 33130", "Florida", True),
        ("杭州市西湖区文澜路88号", "浙江省", True),
        ("文澜路88号3幢", "杭州", True),
    ],
)
def test_one_name_at_two_addresses(one, other, same):
    assert entities(f"{NAME}@{one}", f"{NAME} Ltd@{other}") == ("aa" if same else "ab")


def test_a_vague_address_is_compared_with_the_city_field():
    full = {"name": NAME, "address": "9 Pier Street", "city": "Leeds"}
    assert entities(full, f"{NAME}@Leeds", f"{NAME}@Exeter") == "aab"


def test_a_record_without_a_street_does_not_bridge_two_branches():
    branches = f"{NAME}@9 Pier Street, Leeds", f"{NAME}@70 Quay Road, Exeter"
    assert entities(*branches, NAME) == "abc"
    assert entities(*branches, f"{NAME}@Exeter") == "abb"


def test_a_record_without_a_street_joins_an_organisation_that_has_other_names_too():
    others = [
        {"source": "ab"[n % 2], "id": n, "name": f"Firm{n // 2}", "address": f"{n // 2} Elm Rd"} for n in range(90)
    ]
    names = [NAME, "Quenby Marine", "Quenby"]
    rows = [{"source": "abc"[n], "id": "q", "name": name, "address": "9 Pier St"} for n, name in enumerate(names)]
    found = groups(resolve([*others, *rows, {"source": "a", "id": "vague", "name": NAME}], "organization"))
    assert ["a:q", "a:vague", "b:q", "c:q"] in found


@pytest.mark.parametrize(
    ("rows", "usually", "ignoring"),
    [
        ((f"{NAME}@9 Pier Street, Leeds", f"{NAME} Ltd@70 Quay Road, Exeter", NAME), "abc", "aaa"),
        (("Quenby Bank - Riverside Branch", "Quenby Bank - Hilltop Branch", "Quenby Bank"), "abc", "aaa"),
        (("示例银行股份有限公司朝阳支行", "示例银行股份有限公司海淀支行"), "ab", "aa"),
        (("Harrowby Tools@14 Mill Lane", "Harowby Tools@14 Mill Ln", "Harrowby Tools@90 Quay Rd"), "aab", "aaa"),
        (("Harrowby Trading@14 Mill Lane", "Marrowby Trading@90 Quay Road"), "ab", "ab"),
        (("Ostrel Dental@5 Quay Rd", "Tidewell Tax@5 Quay Rd"), "ab", "ab"),
        (("@5 Quay Rd", "@9 Mill Lane"), "ab", "ab"),
        (("张伟@文澜路88号", "张伟@建国路9号"), "ab", "ab"),
    ],
)
def test_ignoring_the_address_joins_branches_and_nothing_else(rows, usually, ignoring):
    assert (entities(*rows), entities(*rows, ignore_variants="address")) == (usually, ignoring)


def test_a_large_chain_is_one_entity_and_gains_a_branch(incremental, tmp_path):
    rows = [{"id": n, "name": NAME, "address": f"{n} Quay Road", "phone": f"020 7946 {n}"} for n in range(1000, 1400)]
    for batch in (rows[1:], rows[:1]):
        [chain] = resolve(batch, "organization", store=str(tmp_path / "s.db"), ignore_variants="address")
    assert len(chain["source_ids"]) == 400
