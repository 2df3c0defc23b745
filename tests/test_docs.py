"""The manual's links lead somewhere, its Python runs, and its commands and job files are valid."""

import re
import shlex
import subprocess
import sys
from os import environ
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

from fingen.cli.commands import app
from fingen.tasks.job.loading import load_job
from markets import garch_market
from tables import loans

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", page.read_text(), re.DOTALL)


def python_of(name):
    [page] = (page for page in PAGES if page.stem == name)
    return "\n".join(blocks(page, "python")).replace("budget=60", "budget=1")


@pytest.fixture
def prices():
    days = pd.bdate_range(end=pd.Timestamp.today().normalize(), periods=600, name="Date")
    return garch_market(bars=600, assets=4).set_axis(days).rename(columns={"S0": "SPX"})


# Each page, and what is true once it has run.
OUTCOMES = {
    "README": "paths.values.shape == (1000, 252, 4) and 'Passed' in printed",
    "python": "paths.values.shape == (1000, 252, 2) and 'Passed' in printed and 'True' in printed",
    "risk": "'Kupiec' in printed",
    "forecast": "'Buy and hold' in printed",
    "scenarios": "'From there the model gives a move' in printed",
    "deep": "paths.values.shape == (1000, 252, 4)",
    "autoencoders": "whole.shape == clean.shape == prices.shape and codes.shape[1] == 3",
    "records": "rows['default'].mean() == 0.3 and 'Passed' in printed",
    "report": "'svg+xml' in Path('report.html').read_text()",
}
ON_A_DATASET = ["jobs", "versions", "datasets", "tracking"]  # the first publishes it


def test_every_page_with_python_is_run():
    assert {page.stem for page in PAGES if blocks(page, "python")} == {*OUTCOMES, *ON_A_DATASET}


@pytest.mark.parametrize("page", OUTCOMES)
def test_python(page, prices, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"prices": prices, "this_week": prices[-5:], "loans": loans(1000)}
    exec(python_of(page), names)
    assert eval(OUTCOMES[page], names | {"printed": capsys.readouterr().out})


def test_python_that_publishes_a_dataset_and_reads_it(prices, tmp_path):
    prices.to_csv(tmp_path / "prices.csv")
    code = "\n".join(
        [*map(python_of, ON_A_DATASET), "print(len(dataset), len(closes), len(frame))"]
    )
    env = {name: value for name, value in environ.items() if not name.endswith("_HOME")}
    line, env["HOME"] = [sys.executable, "-c", code], str(tmp_path)
    done = subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "published" in done.stdout, done.stderr
    assert done.stdout.endswith(f"5000 {5000 * 252} {100 * 21}\n"), done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_job_files(page, tmp_path):
    for line in re.findall(r"^(?:\$ )?fingen (.*)", "".join(blocks(page, "sh|console")), re.M):
        name, *arguments = shlex.split(line, comments=True)
        assert get_command(app).commands[name].make_context(name, arguments).params
    for settings in blocks(page, "toml"):
        source = "" if re.search(r"^\[?source", settings, re.MULTILINE) else 'source = "p.csv"\n'
        (tmp_path / "job.toml").write_text(source + settings)
        assert load_job(str(tmp_path / "job.toml")).name
