"""A book gives the same amounts however it is typed or saved, or is refused with the cause."""

import openpyxl
import pytest

from fingen.tasks.analyses.amounts import typed
from fingen.tasks.analyses.book_file import read_book
from fingen_models.errors import InputError

ASSETS = ["AAPL", "CL=F", "7203", "10 Yr"]
WEIGHTS = {"weights": {"AAPL": 0.6, "CL=F": -0.4}}
MONEY = {"positions": {"AAPL": 1500000, "CL=F": -2500.5}}


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("AAPL=0.6,CL=F=-0.4", WEIGHTS["weights"]),
        (" AAPL: 60%, CL=F: \N{MINUS SIGN}40%, ", WEIGHTS["weights"]),
        ("AAPL=0,6;CL=F=-0,4", WEIGHTS["weights"]),
        ("AAPL=$1,500,000,CL=F=(2,500.50)", MONEY["positions"]),
        ("AAPL=1m,AAPL=500k", {"AAPL": 1500000}),
        ("AAPL=1,500,10 Yr=-450", {"AAPL": 1500, "10 Yr": -450}),
    ],
)
def test_typed(text, amounts):
    assert typed([text], "--weights") == pytest.approx(amounts)


@pytest.mark.parametrize("text", ["", "AAPL", "AAPL=", "0.6,0.4", "AAPL=lots", "AAPL=inf"])
def test_mistyped(text):
    with pytest.raises(InputError):
        typed([text], "--weights")


def read(tmp_path, text, name="book.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_book(tmp_path / name, ASSETS)[0]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("asset,weight\nAAPL,0.6\nCL=F,-0.4\n", WEIGHTS),
        ("AAPL 0.6\nCL=F -0.4", WEIGHTS),
        (",0\nAAPL,0.6\nCL=F,-0.4\n", WEIGHTS),
        ("AAPL,CL=F\n0.6,-0.4\n", WEIGHTS),
        (
            "Book;\r\nAs of;2024\r\n\r\nTicker;Weight (%)\r\nAAPL;60,0\r\nCL=F;-40\r\nTotal;20",
            WEIGHTS,
        ),
        ("Side\tName\tTicker\tWeight\nLong\tApple\tAAPL\t60%\nShort\tOil\tCL=F\t40%\n", WEIGHTS),
        ("Ticker,Weight\nAAPL,0.25\nCL=F,-0.4\nAAPL,0.35\nSource: our desk\n", WEIGHTS),
        (
            'Symbol,Qty,Price,Market Value\nAAPL,10000,150,"$1,500,000.00"\n'
            'CL=F,-50,50.01,"($2,500.50)"',
            MONEY,
        ),
        ("Symbol,Qty,% Change,Value Date\nAAPL,300,1.5%,20240315\n", {"quantities": {"AAPL": 300}}),
        ("Code,Shares\n7203,300\n", {"quantities": {"7203": 300}}),
        (
            "Asset,Position,DV01\nAAPL,1000,0\n10 Yr,50000,450\n",
            {"positions": {"AAPL": 1000}, "sensitivities": {"10 Yr": -450}},
        ),
        ("asset,weight\nAPPL,0.5\nAAPL,0.5\n", {"weights": {"APPL": 0.5, "AAPL": 0.5}}),
    ],
)
def test_saved(tmp_path, text, parts):
    found = read(tmp_path, text, encoding="utf-16")
    assert found == {part: pytest.approx(amounts) for part, amounts in parts.items()}


@pytest.mark.parametrize(
    ("cells", "weights", "noted"),
    [
        (("60", "-40"), (0.6, -0.4), False),
        (("0.6", "-0.4"), (0.6, -0.4), True),
        (("0.6%", "-0.4%"), (0.006, -0.004), False),
        (("300%", "-250%"), (3, -2.5), False),
        (("60%", "-40"), (0.6, -0.4), False),
    ],
)
@pytest.mark.parametrize("heading", ["Weight %", "Exposure %", "% of market value"])
def test_weights_headed_as_percentages(tmp_path, heading, cells, weights, noted):
    (tmp_path / "book.csv").write_text("Ticker,{}\nAAPL,{}\nCL=F,{}\n".format(heading, *cells))
    parts, notes = read_book(tmp_path / "book.csv", ASSETS)
    assert tuple(parts["weights"].values()) == pytest.approx(weights)
    assert any("0.6 is read as 60%" in note for note in notes) == noted


def test_other_formats(tmp_path):
    assert read(tmp_path, '{"AAPL": 0.6, "CL=F": -0.4}', "book.json") == WEIGHTS
    assert read(tmp_path, '[weights]\nAAPL = 0.6\n"CL=F" = -0.4', "book.toml") == WEIGHTS
    workbook = openpyxl.Workbook()
    workbook.active.append(["Holdings of the fund"])
    sheet = workbook.create_sheet()
    for row in (["Ticker", "Weight %"], ["AAPL", 0.6], ["CL=F", -0.4]):
        sheet.append(row)
    workbook.save(tmp_path / "book.xlsx")
    assert read_book(tmp_path / "book.xlsx", ASSETS)[0] == WEIGHTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no amount for any of AAPL"),
        ("asset,weight\nMSFT,1\n", "no amount for any of AAPL"),
        ("asset,weight\nAAPL,1\nCL=F,\n", "CL=F has no amount"),
        ("asset,weight\nAAPL,1\nCL=F,#REF!\n", "CL=F is '#REF!'"),
        ("AAPL,100,150.2\n", "several numbers"),
        ("asset;position\nAAPL;1.500\n", "decimal or a thousands mark"),
        ("asset,side,weight\nAAPL,pay,1\n", "long or short"),
    ],
)
def test_unclear_files(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
