"""A column of the user's own regimes, named in `labels` or not."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from fingen.cli.inspect import show
from fingen.tasks.ingest import load_snapshot, read, snapshot
from fingen.tasks.job.source import Source
from fingen.tasks.series.inspection import inspect_source
from fingen.tasks.store import load_history, save_history
from fingen.tasks.validate import prepare
from fingen_models.errors import InputError
from markets import garch_market

PRICES = garch_market(bars=300, assets=2).round(4).rename_axis("Date")
WORDS = pd.Series(np.array(["bull", "none", "bear"])[np.arange(300) // 7 % 3], PRICES.index)
WORDS.iloc[10:14] = None
NUMBERS = WORDS.map({"bull": 1, "none": 0, "bear": -1})  # floats, since some are missing


def wide(labels):
    return PRICES.assign(regime=labels).reset_index()


def long(labels):
    return wide(labels).melt(["Date", "regime"], var_name="fund", value_name="NAV")


def bars(labels):
    close = PRICES["S0"]
    bar = {"Open": close, "High": close + 1, "Low": close - 1, "Close": close}
    return pd.DataFrame({"regime": labels, **bar}).reset_index()


def first(labels):
    return wide(labels)[["regime", "Date", "S0"]][::-1]


def saved(table, folder, form="csv", **settings):
    file = folder / f"S0.{form}"
    if form == "db":
        with closing(sqlite3.connect(file)) as database:
            table.to_sql("t", database, index=False)
        return Source(location=f"sqlite:///{file}", query="select * from t", **settings)
    writers = {"csv": table.to_csv, "xlsx": table.to_excel, "parquet": table.to_parquet}
    writers[form](file, index=False)
    return Source(location=file, **settings)


def texts(labels):
    return ["" if pd.isna(x) else x if isinstance(x, str) else str(int(x)) for x in labels]


def assert_prices(reading):
    closes = reading.frame["close"].rename(columns={"series": "S0"})  # a query has no name
    np.testing.assert_array_equal(closes, PRICES[list(closes)])
    assert "S0" in closes


@pytest.mark.parametrize("labels", [WORDS, NUMBERS], ids=["words", "numbers"])
@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet", "db"])
@pytest.mark.parametrize("layout", [wide, long, bars, first])
def test_the_column_is_labels_and_never_an_asset(tmp_path, layout, form, labels):
    reading = read(saved(layout(labels), tmp_path, form, labels="regime"))
    assert_prices(reading)
    assert (reading.labels.tolist(), reading.notes) == (texts(labels), ())


def test_it_is_found_below_a_row_of_fields_or_by_number(tmp_path):
    table = pd.concat({"Close": PRICES, "Open": PRICES}, axis=1, names=["Price", "Ticker"])
    table["Regime", ""] = NUMBERS
    table.to_csv(tmp_path / "two.csv")
    wide(NUMBERS).to_csv(tmp_path / "bare.csv", header=False, index=False)
    for name, column in (("two", "regime"), ("bare", 4)):
        reading = read(Source(location=tmp_path / f"{name}.csv", labels=column))
        np.testing.assert_array_equal(reading.frame["close"], PRICES)
        assert reading.labels.tolist() == texts(NUMBERS)


def test_labels_may_have_a_file_of_their_own_and_several_spellings(tmp_path):
    PRICES.to_csv(tmp_path / "prices.csv")
    typed = WORDS.fillna("#N/A")
    typed.iloc[:2] = [" Bull", "BULL "]
    typed.rename("regime").iloc[:-5].to_csv(tmp_path / "regimes.csv")
    reading = read(Source(location=tmp_path, labels="regime"))
    assert_prices(reading)
    assert reading.labels.tolist() == texts(WORDS[:-5]) + [""] * 5


def test_assets_must_agree_unless_one_is_selected(tmp_path):
    table = long(WORDS)
    table.loc[table["fund"] == "S1", "regime"] = "bear"
    with pytest.raises(InputError, match=r"several labels at 2010-01-04 \(bear, bull\)"):
        read(saved(table, tmp_path, labels="regime"))
    assert set(read(saved(table, tmp_path, labels="regime", assets=["S1"])).labels) == {"bear"}


@pytest.mark.parametrize(
    ("column", "labels", "message"),
    [
        ("regimes", WORDS, "did you mean 'regime'"),
        ("S1", WORDS, "column S1 has 300 different labels"),
        ("regime", None, "has no label on any row"),
    ],
)
def test_a_wrong_column_is_refused(tmp_path, column, labels, message):
    with pytest.raises(InputError, match=message):
        read(saved(wide(labels), tmp_path, labels=column))


def test_labels_follow_their_bars_through_selection_repairs_and_storage(tmp_path):
    table = wide(WORDS)
    table.loc[100, ["S0", "S1"]] = 0
    table = pd.concat([table, table[150:151].assign(S0=1.0)])
    source = saved(table, tmp_path, labels="regime", repair=True, assets=["S0"], since="2010-01-08")
    reading = load_snapshot(snapshot(read(source), tmp_path / "snapshots"))
    history = load_history(save_history(prepare(reading, source).history, tmp_path / "history"))
    kept = WORDS.drop(WORDS.index[[100, 150]])[4:]
    assert (list(history.times), history.labels.tolist()) == (list(kept.index), texts(kept))


def test_the_digest_covers_the_labels_and_not_their_layout(tmp_path):
    def digest(table, labels="regime"):
        return read(saved(table, tmp_path, labels=labels)).digest

    assert digest(wide(WORDS)) == digest(long(WORDS))
    others = digest(wide(WORDS.shift())), digest(wide(WORDS), labels=None)
    assert len({digest(wide(WORDS)), *others}) == 3


def test_inspect_counts_each_label(tmp_path, capsys):
    inspection = inspect_source(saved(wide(WORDS), tmp_path, labels="regime"))
    assert inspection.labels == {"": 4, "bear": 98, "bull": 104, "none": 94}
    show(inspection)
    assert "no label (4), bear (98), bull (104), none (94)" in capsys.readouterr().out


@pytest.mark.parametrize("header", ["regime", "", "Name"])
def test_regimes_beside_several_assets_go_unused_unless_named(tmp_path, header):
    table = wide(WORDS).rename(columns={"regime": header})
    reading = read(saved(pd.concat([table, table[-1:]]), tmp_path))
    assert_prices(reading)
    assert (reading.labels, reading.notes[0].kind) == (None, "unused_columns")


@pytest.mark.parametrize("layout", [first, bars, long])
def test_regimes_do_not_pass_for_the_names_of_assets(tmp_path, layout):
    table = layout(WORDS.fillna("bull"))
    assert_prices(read(saved(pd.concat([table, table[-1:]]), tmp_path)))


@pytest.mark.parametrize("dropped", [[], ["Date"]])
def test_text_without_a_header_beside_one_series_is_asked_about(tmp_path, dropped):
    table = first(WORDS.fillna("bull")).rename(columns={"regime": ""}).drop(columns=dropped)
    with pytest.raises(InputError, match=r'may name assets or regimes.*labels = "1"'):
        read(saved(table, tmp_path))
    assert list(read(saved(table, tmp_path, labels="1")).kinds) == ["S0"]
