"""Prints an inspection."""

from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from fingen.cli.terminal import printable
from fingen.tasks.series.inspection import AssetSummary, Inspection

if TYPE_CHECKING:
    from fingen.tasks.records.inspection import TableInspection

_MOST_NOTES = 30


def show(inspection: Inspection) -> None:
    console = Console(highlight=False)
    schedule = f"{inspection.frequency}, calendar {inspection.calendar}"
    dividends = ", adjusted closes" if inspection.adjusted else ""
    console.print(_text(inspection.source, "bold"), soft_wrap=True)
    console.print(_text(f"{inspection.rows:,} rows, {schedule}{dividends}"))
    console.print(_table(inspection.assets))
    if inspection.labels:
        counts = (f"{label or 'no label'} ({bars:,})" for label, bars in inspection.labels.items())
        console.print(_text(f"Bars by label: {', '.join(counts)}."))
    for asset in inspection.assets:
        if asset.left_out:
            console.print(_text(f"Left out: {asset.name} {asset.left_out}.", "yellow"))
    for note in inspection.notes[:_MOST_NOTES]:
        console.print(_text(f"Note: {note.message}"))
    if (more := len(inspection.notes) - _MOST_NOTES) > 0:
        console.print(f"--json lists {more:,} more notes.")
    for fault in inspection.faults:
        console.print(_text(f"Fault: {fault.message}", "red"))
    if any(note.kind == "no_dates" for note in inspection.notes):
        console.print("If it is a table of loans, accounts or the like, add --kind records.")
    if not inspection.faults:
        console.print(_text("Nothing here would stop a run.", "green"))


def show_table(inspection: "TableInspection") -> None:
    console = Console(highlight=False)
    console.print(_text(inspection.source, "bold"), soft_wrap=True)
    console.print(f"{inspection.rows:,} rows")
    counts = (Column(title, justify="right") for title in ("Missing", "Distinct"))
    table = Table("Column", "Kind", *counts, box=box.SIMPLE_HEAD, pad_edge=False)
    for column in inspection.columns:
        kind = column.kind or f"left out: it {column.left_out}"
        table.add_row(
            *map(_text, (column.name, kind, f"{column.missing:,}", f"{column.distinct:,}"))
        )
    console.print(table)
    for note in inspection.notes:
        console.print(_text(f"Note: {note.message}"))


def _table(assets: list[AssetSummary]) -> Table:
    table = Table(
        Column("Asset", overflow="fold"),
        *(Column(title, no_wrap=True) for title in ("Kind", "Fields")),
        Column("Values", justify="right", no_wrap=True),
        *(Column(title, overflow="fold") for title in ("First", "Last")),
        Column("Last value", justify="right", no_wrap=True),
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
        pad_edge=False,
    )
    for asset in assets:
        cells = (
            asset.name,
            asset.kind + " (%)" * asset.in_percent,
            "".join(field[0] for field in asset.fields).upper(),
            f"{asset.observations:,}",
            *((time or "")[:16].replace("T", " ") for time in (asset.first, asset.last)),
            "" if asset.last_value is None else f"{asset.last_value:.8g}",
        )
        table.add_row(*map(_text, cells))
    return table


def _text(text: str, style: str = "") -> Text:
    """A file's words are neither markup nor commands to the terminal."""
    return Text(printable(text), style)
