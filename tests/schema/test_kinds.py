"""A table of people is read alike whatever its columns are called."""

import random

import pytest
from engine_helpers import resolver_with
from file_helpers import made_up_people, made_up_word

KINDS = ["given", "family", "birth-date", "address", "locality", "postcode", "email"]


def kinds_of(headers, rows):
    with resolver_with(
        [dict(zip(headers.split(","), row, strict=True)) for row in rows]
    ) as resolver:
        return [field["kind"] for field in resolver.summary()["fields"]]


def people(known_names):
    chance = random.Random(0)
    for p in made_up_people(60):
        given = p["first_name"] if known_names else made_up_word(chance)
        town = made_up_word(chance)
        yield given, p["last_name"], p["born"], p["street"], town, p["zip"], p["email"]


@pytest.mark.parametrize("known_names", [True, False])
@pytest.mark.parametrize(
    "headers",
    [
        "Vorname,Name,Geburtsdatum,Straße,Ort,PLZ,E-Mail",
        "Prénom,Nom,Date de naissance,Adresse,Ville,Code postal,Courriel",
        "Nombre,Apellidos,Fecha de nacimiento,Dirección,Ciudad,Código postal,Correo",
        "Имя,Фамилия,Дата рождения,Адрес,Город,Индекс,Почта",
        "FIRSTNAME,LASTNAME,BIRTHDT,ADDR1,CITY,ZIP5,EML",
        "frst_nm,lst_nm,brth_dt,addr_ln_1,cty_nm,zip_cd,eml_addr",
        "c1,c2,c3,c4,c5,c6,c7",
    ],
)
def test_the_columns_of_people_are_recognised(headers, known_names):
    assert kinds_of(headers, people(known_names)) == KINDS


@pytest.mark.parametrize("header", ["name", "holder"])
def test_full_names_need_no_known_given_name(header):
    rows = [(f"{row[0]} {row[1]}", row[2]) for row in people(known_names=False)]
    assert kinds_of(f"{header},dob", rows) == ["person", "birth-date"]


def test_the_people_in_a_catalogue_are_not_what_it_lists():
    rows = [(f"{row[0]} {row[1]}", f"The {row[4]} of {row[1]}") for row in people(known_names=True)]
    assert kinds_of("artist,song", rows) == ["text", "text"]


def test_businesses_with_an_address_are_not_people():
    trades = ["Dental Clinic", "Motors", "and Sons Ltd", "Hotel"]
    rows = [(f"{row[1]} {trades[k % 4]}", row[3], row[5]) for k, row in enumerate(people(False))]
    assert kinds_of("name,street,zip", rows)[0] == kinds_of("outlet,street,zip", rows)[0] == "text"


def test_short_names_of_products_are_not_people():
    rows = [
        (f"{row[1]} {['Table', 'Desk Lamp'][k % 2]}", "9.50") for k, row in enumerate(people(False))
    ]
    assert kinds_of("name,price", rows)[0] == "text"


def test_headers_that_were_understood_leave_their_neighbours_alone():
    rows = [(f"{row[0]} {row[1]}", row[2], row[3], row[4]) for row in people(known_names=True)]
    assert kinds_of("name,joined,street,hobby", rows) == ["person", "date", "address", "text"]
