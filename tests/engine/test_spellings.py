"""One value written two ways joins its records, and two values that look alike do not."""

import pytest
from engine_helpers import groups, resolver_with

# Each case is its columns and its entities, and each entity is a list of rows.
CASES = {
    "flat numbers": (
        "address|city|zip",
        ["52 Tanyard Street Apt 3|Redfield|57469", "52 Tanyard St #3|Redfield|57469"],
        ["52 Tanyard Street Apt 31|Redfield|57469"],
        ["9 Osier Road Unit 6C|Galena|61036", "9 Osier Rd, Unit 6C|Galena|61036"],
        ["9 Osier Road Unit 6D|Galena|61036"],
        ["740 Comet Avenue|Sitka|99835"],
    ),
    "Japanese, with and without spaces": (
        "商品名",
        ["ソニーWH1000XM4ワイヤレスヘッドホン黒", "ｿﾆｰ WH1000XM4 ワイヤレスヘッドホン 黒"],
        ["キヤノンのEOS90Dとレンズ", "キヤノン ＥＯＳ９０Ｄ レンズ"],
        ["象印ステンレスマグ水筒"],
        ["パナソニックNA300Bドラム式洗濯機"],
    ),
    "legal forms": (
        "company",
        ["Orrin Textiles S.p.A.", "ORRIN TEXTILES SPA"],
        ["Orrin Textiles GmbH", "Orrin Textiles G.m.b.H."],
        ["Orrin Textiles S.A.R.L."],
        ["Pellam Freight Inc", "Pellam Freight Corp."],
        ["Tarn Optics BV"],
        ["Wexcombe Dairies"],
    ),
    "barcode zeros": (
        "name|brand|barcode",
        ["Oat biscuits 200g|Pellam|036512904417", "PELLAM OAT BISC|Pellam|36512904417"],
        ["Plum jam 340g|Orrin|072940318865", "Orrin Jam, Plum|Orrin|00072940318865"],
        ["Fig jam 340g|Orrin|072940552108"],
        ["Wool mittens|Tarn|819273640051"],
    ),
    "DOI spellings": (
        "title|year|doi",
        [
            "Lichen growth on slate roofs: a survey|2017|10.5555/lg.2017.4471",
            "Lichen on slate roofs||https://doi.org/10.5555/LG.2017.4471",
        ],
        [
            "Tides in narrow estuaries over 20 years|2020|doi:10.5555/te.2020.9038",
            "Tides in estuaries|2020|http://dx.doi.org/10.5555%2Fte.2020.9038",
        ],
        ["Moths at street lamps|2017|https://doi.org/10.5555/ms.2017.1526"],
    ),
    "mailbox aliases": (
        "name|email",
        ["Odile Farrant|odile.farrant7@gmail.com", "Odile F|odilefarrant7@gmail.com"],
        ["Piet Aldous|paldous@example.com", "P. Aldous|PAldous+shop@example.com"],
        ["Wren Tilbury|wren.tilb@gmail.com", "Wren Tilbury|wren.tilb@googlemail.com"],
        ["Mona Aldous|mona.a@example.com"],
    ),
    "several phones in a cell": (
        "name|phone",
        ["Odile Farrant|(202) 555-0114 ::: (617) 555-0168", "O. Farrant|(617) 555-0168"],
        ["Piet Aldous|(503) 555-0121; (971) 555-0193", "Piet|+1 503 555 0121"],
        ["Wren Tilbury|(808) 555-0147"],
    ),
    "LaTeX accents": (
        "title|authors|year",
        [
            r"{GPS} tracks of {A}lpine ibex|M{\"u}{\ss}ig, J{\"u}rgen and Ca{\~n}as, In{\'e}s|2015",
            "GPS Tracks of Alpine Ibex|Jürgen Müßig and Inés Cañas|2015",
        ],
        [
            r"On {E}rd{\H{o}}s--{R}{\'e}nyi forests|Dvo{\v{r}}{\'a}k, Zo{\"e}|2009",
            "On Erdős–Rényi Forests|Zoë Dvořák|2009",
        ],
        ["Moths at street lamps|Wren Tilbury|2015"],
    ),
    "numbered companies": (
        "name|address|city",
        [
            "Kestle Wind Park 7 LLC|3 Quay Street|Galena",
            "Kestle Wind Park 7, L.L.C.|3 Quay St|Galena",
        ],
        ["Kestle Wind Park 8 LLC|3 Quay Street|Galena"],
        [
            "Ombry Capital Fund IV LP|88 Fell Avenue|Sitka",
            "Ombry Capital Fund IV|88 Fell Ave|Sitka",
        ],
        ["Ombry Capital Fund VI LP|88 Fell Avenue|Sitka"],
        ["Tarn Knitwear Inc|740 Comet Road|Redfield"],
    ),
    "parts of a paper": (
        "title|authors|year|pages",
        [
            "Peat loss in upland bogs. Part I: field methods|Farrant O; Aldous P|2012|101-112",
            "Peat loss in upland bogs, part I - Field Methods|Farrant O; Aldous P|2012|101-112",
        ],
        ["Peat loss in upland bogs. Part II: results|Farrant O; Aldous P|2012|113-127"],
        ["Moths at street lamps, part 1|Tilbury W|2015|7-15"],
        ["Moths at street lamps, part 2|Tilbury W|2015|88-97"],
        ["Tides in narrow estuaries|Ombry K|2020|40-52"],
    ),
    "umlauts": (
        "first_name|last_name|birth_date|city",
        ["Jürgen|Größl|1958-06-09|Würzburg", "Juergen|Groessl|1958-06-09|Wuerzburg"],
        ["Bärbel|Übel|1977-12-21|Görlitz", "BAERBEL|UEBEL|1977-12-21|GOERLITZ"],
        ["Björn|Mäß|1990-02-14|Münster", "Bjorn|Mass|1990-02-14|Munster"],
        ["Heike|Lorenz|1966-10-03|Würzburg"],
    ),
    "a VAT number without its country": (
        "name|city|vat_number",
        ["Orrin Feinkost GmbH|Trier|DE284719305", "Orrin GmbH|Passau|284719305"],
        ["Pellam Forni SpA|Lucca|IT 04718290563", "Pellam|Parma|04718290563"],
        ["Orrin Metallbau GmbH|Gera|DE915530742"],
        ["Tarn Breiwerk BV|Delft|NL637201958B01"],
    ),
    "consecutive registration numbers": (
        "name|address|registration_number",
        [
            "Kestle Holdings Ltd|3 Quay Street|08841276",
            "Kestle Holdings Limited|3 Quay St|08841276",
        ],
        ["Kestle Trading Ltd|3 Quay Street|08841277"],
        ["Kestle Estates Ltd|3 Quay Street|08841278"],
        ["Tarn Knitwear Ltd|740 Comet Road|05193024"],
        ["Ombry Dairies Ltd|88 Fell Avenue|05193025"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_entities_are_right_with_no_settings(case):
    header, *entities = CASES[case]
    lines = [line for entity in entities for line in entity]
    rows = [dict(zip(header.split("|"), line.split("|"), strict=True)) for line in lines]
    with resolver_with(rows) as resolver:
        found = [sorted(lines[int(k)] for k in group) for group in groups(resolver)]
    assert sorted(found) == sorted(map(sorted, entities))
