import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from file_helpers import made_up_people, true_groups

import stream_er
from stream_er.errors import InputError, SettingsError

ROWS = made_up_people(20)


def groups(ids, entities):
    pairs = list(zip(ids, entities, strict=True))
    return sorted(sorted(i for i, e in pairs if e == entity) for entity in set(entities))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_a_table_comes_back_as_its_own_type_with_entities(make):
    given = make(ROWS)
    result = stream_er.resolve(given)
    assert type(result) is type(given)
    columns = pa.table(result).to_pydict()
    assert list(columns) == [*ROWS[0], "entity", "confidence"]
    assert columns["id"] == [row["id"] for row in ROWS]
    assert groups(columns["id"], columns["entity"]) == true_groups(ROWS)


def test_a_frame_keeps_its_index_its_empty_rows_and_its_mixed_columns():
    frame = pd.DataFrame(ROWS, index=[7] * len(ROWS)).drop(columns="id")
    frame["note"] = [1, "a", None, 2.5] * 10
    frame["zip"] = frame["zip"].astype("category")
    frame = pd.concat([frame, pd.DataFrame([{}])])
    result = stream_er.resolve(frame)
    assert result.drop(columns=["entity", "confidence"]).equals(frame)
    ids = [row["id"] for row in ROWS]
    assert groups([*ids, "z"], list(result["entity"])) == [*true_groups(ROWS), ["z"]]


def test_several_sources_with_equal_ids():
    first = [row for row in ROWS if row["id"].endswith("a")]
    tables = {"a": pl.DataFrame(first), "b": pl.DataFrame(first[::-1])}
    result = stream_er.resolve(tables, duplicate_free=["all"], batch_size=15)
    assert result["a"]["entity"].to_list() == result["b"]["entity"].to_list()[::-1]
    assert result["a"]["entity"].n_unique() == len(first)


def test_an_empty_table():
    assert stream_er.resolve(pd.DataFrame({"name": []})).shape == (0, 3)


def test_what_cannot_be_resolved_says_why():
    for table, options, cause in [
        (pd.DataFrame({"id": [1, 1]}), {}, "row 1: the id '1' is also that of row 0"),
        (pd.DataFrame({"entity": [1]}), {}, "column 'entity' already"),
        (pd.DataFrame({"seen": [1]}), {"time": "sen"}, "Did you mean 'seen'"),
        ([{"id": 1}], {}, "not list"),
    ]:
        with pytest.raises(InputError, match=cause):
            stream_er.resolve(table, **options)
    with pytest.raises(SettingsError, match="Did you mean duplicate_free"):
        stream_er.resolve(pd.DataFrame(ROWS), duplicatefree=["all"])
