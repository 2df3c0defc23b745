"""A table as people save it is read as the clean one is, or refused with the cause."""

import gzip
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from fingen.tasks.job.loading import load_job
from fingen.tasks.records.reading import read_rows
from fingen_models.errors import InputError

TABLE = pd.DataFrame(
    {
        "town": ["Köln", "Rome, Italy", None, "None"],
        "zip": ["01067", "00184", "75001", "10115"],
        "amount": [1234.5, -0.25, None, 3.0],
        "cards": pd.array([1, None, 3, 4], "Int64"),
        "opened": pd.to_datetime(["2020-03-17", "2019-01-02", None, "2021-12-31"]).as_unit("us"),
        "late": [True, False, False, True],
    }
)
CLEAN = TABLE.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)
SAVED = {
    "clean": CLEAN.encode(),
    "German": TABLE.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y").encode(
        "cp1252"
    ),
    "tabs": TABLE.to_csv(index=False, sep="\t", date_format="%b %d, %Y").encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").upper().encode("utf-8-sig"),
    "titled": f"Loans, as of March\n\n{CLEAN}\n,,,,,\nSource: the ledger\n".encode(),
    "with an index": TABLE.to_csv(na_rep="NA").encode(),
    "spaced": CLEAN.replace(',"', ', "').replace(",0", ", 0").encode(),
    "joined": f"{HEADER}\n{BODY}{HEADER}\n".encode(),
    "with totals": f"Loan book,Q1,Retail,EUR,,\n{CLEAN}Total,,1237.25,8,,\nBy Ann,,,,,\n".encode(),
    "compact dates": TABLE.to_csv(index=False, date_format="%Y%m%d").encode(),
    "packed": gzip.compress(CLEAN.encode()),
}


def read(location, **source):
    job = load_job(str(location), {"kind": "records", **source})
    return read_rows(job)[0]


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms(form, tmp_path):
    (tmp_path / "t.csv").write_bytes(SAVED[form])
    shouted = TABLE.assign(town=TABLE["town"].str.upper()).rename(columns=str.upper)
    pd.testing.assert_frame_equal(read(tmp_path / "t.csv"), shouted if form == "Windows" else TABLE)


def test_parquet_excel_parts_and_sql(tmp_path):
    TABLE.to_parquet(tmp_path / "t.parquet")
    TABLE.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    (tmp_path / "parts").mkdir()
    TABLE[:2].to_csv(tmp_path / "parts/a.csv", index=False)
    TABLE.iloc[2:, ::-1].to_csv(tmp_path / "parts/b.csv", index=False)
    for name in ("t.parquet", "t.xlsx", "parts"):
        pd.testing.assert_frame_equal(read(tmp_path / name), TABLE)
    with closing(sqlite3.connect(tmp_path / "t.db")) as database:
        TABLE.to_sql("loans", database)
    served = read(f"sqlite:///{tmp_path}/t.db", query="select town, amount from loans")
    pd.testing.assert_frame_equal(served, TABLE[["town", "amount"]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells"),
        ("a,b\n" + "1,2\n" * 30 + "x,2\n", "Row 31 of a is no number"),
        ("a,b\n01/02/2020,1\n03/04/2020,2\n", "date_order"),
        ("a;b\n1,234;x\n2,500;y\n", "decimal"),
        ("Jane Doe,single,52000\nAl Roe,wed,100\n", "add a header"),
        ("a,b\n$1,x\n£2,y\n", "a mixes"),
        ("1.5,2\n3,4\n", "add a header"),
        ("a,a\n1,2\n", "several columns are named a"),
        ("", "no table"),
    ],
)
def test_what_is_unclear_is_named(text, cause, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"epsilon": 3.0, "delta": 1e-6}, 'set kind = "records"'),
        ({"kind": "records", "paths": 5}, "paths is for market data"),
        ({"kind": "records", "model": "garch"}, "Unknown model for records"),
        ({"kind": "records", "mix": {"1": 30.0}}, "fractions of 1"),
    ],
)
def test_settings_must_suit_the_kind(flags, cause):
    with pytest.raises(InputError, match=cause):
        load_job("t.csv", flags)


def test_spellings_of_one_word_are_one_category(tmp_path):
    (tmp_path / "t.csv").write_text("Late, y/n;2021\nYes;1,5\nyes;2,5\nYes;3,5\nNo;4,5\n")
    assert read(tmp_path / "t.csv")["Late, y/n"].tolist() == ["Yes", "Yes", "Yes", "No"]
    towns = "São Paulo,1\nSa\u0303o Paulo,2\nSão\u00a0Paulo,3\nSão Paulo,4\n"
    (tmp_path / "t.csv").write_text(f"town,n\n{towns}", encoding="utf-8")
    assert set(read(tmp_path / "t.csv")["town"]) == {"São Paulo"}


def test_a_late_quote_that_never_closes_is_explained(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n" + "1,2\n" * 300 + '3, "x\n' + "4,5\n" * 40_000)
    with pytest.raises(InputError, match="check its quotes"):
        read(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("rows", "said"),
    [('1.100,x\n"2,5",y', {"decimal": ","}), ("1,01/02/2021\n2,13/01/2021", {"date_order": "dmy"})],
)
def test_under_privacy_no_row_decides_how_others_are_read(rows, said, tmp_path):
    (file := tmp_path / "t.csv").write_text(f"a,b\n{rows}\n")
    private = {"epsilon": 1.0, "delta": 1e-6}
    with pytest.raises(InputError, match="Under privacy"):
        read(file, **private)
    pd.testing.assert_frame_equal(read(file, **private, **said), read(file))
