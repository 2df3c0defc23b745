"""What a job's `screen` and `impute` settings do to its data, once that has passed the rules.

Most jobs have neither, so PyTorch loads on use.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from fingen.tasks.ingest import Note, Reading
from fingen.tasks.job.source import Source
from fingen.tasks.validate import Checked, prepare
from fingen_models.data.history import History
from fingen_models.errors import InputError, counted, listed


def treated(checked: Checked, source: Source) -> Checked:
    """Screening comes first, so that it judges observed values alone."""
    return _filled(_screened(checked, source), source)


def prepare_and_fill(reading: Reading, source: Source) -> Checked:
    """The history that a run makes of this reading, without judging its newest bars again."""
    return _filled(prepare(reading, source), source)


def _screened(checked: Checked, source: Source) -> Checked:
    if source.screen == "off":
        return checked
    from fingen_models.autoencoders.detector import Detector

    history, count = checked.history, source.screen_last
    if count > len(history) // 2:
        raise InputError(
            f"screen_last is {count:,} of {len(history):,} bars, which leaves too few to learn "
            "from: screen half of them at most."
        )
    scores = Detector.fit(history.rows(slice(-count))).score(history).tail(count)
    rows = range(len(history) - count, len(history))
    suspects = [
        (_out_of_line(history, row, asset), turbulent)
        for row, assets, turbulent in zip(rows, scores["assets"], scores["market"], strict=True)
        for asset in assets
        if not _is_genuine(history, row, asset, source)
    ]
    faults = [note for note, turbulent in suspects if not turbulent]  # a crash scatters assets
    if faults and source.screen == "stop":
        more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
        raise InputError(
            f"{faults[0].message.removesuffix('.')}{more}: correct the source, or list the date "
            "under genuine if the move is real."
        )
    notes = [*_turbulent(history, rows, scores), *(note for note, _ in suspects)]
    return replace(checked, notes=[*notes, *checked.notes])


def _out_of_line(history: History, row: int, asset: str) -> Note:
    date = history.label(row)
    message = f"Screening found {asset} far out of line at {date}."
    return Note(kind="anomaly", message=message, asset=asset, date=date)


def _is_genuine(history: History, row: int, asset: str, source: Source) -> bool:
    return history.times is not None and history.times[row].date() in source.genuine.get(asset, [])


def _turbulent(history: History, rows: range, scores: pd.DataFrame) -> list[Note]:
    """A crash is no fault in the data, and is when new paths are wanted most."""
    dates = [history.label(row) for row in np.array(rows)[scores["market"]]]
    message = f"Screening found the whole market turbulent at {listed(dates)}: kept as real."
    return [Note(kind="turbulence", message=message, date=dates[0])] if dates else []


def _filled(checked: Checked, source: Source) -> Checked:
    """With a draw, since expected values would pass for calm bars.

    Only between two observed values, so that no path opens at a price that nobody quoted.
    """
    if not source.impute:
        return checked
    from fingen_models.autoencoders.fitting import Effort
    from fingen_models.autoencoders.imputation import fill, fillable
    from fingen_models.autoencoders.panel import Panel
    from fingen_models.autoencoders.vae import STEPS

    history = checked.history
    wanted = fillable(history.observed, source.impute_up_to, edge=0)
    if not wanted.any():
        return checked
    (closes,) = fill(Panel.of(history), wanted, 1, Effort(0, STEPS))
    return replace(
        checked,
        history=replace(history, fields={**history.fields, "close": closes}),
        notes=[_imputed(history, wanted), *checked.notes],
    )


def _imputed(history: History, wanted: np.ndarray) -> Note:
    counts = pd.Series(wanted.sum(0), history.assets).sort_values(ascending=False, kind="stable")
    assets = listed(f"{asset} {count:,}" for asset, count in counts[counts > 0].items())
    share = wanted.sum() / (wanted | history.observed).sum()
    return Note(
        kind="imputed",
        message=f"Gaps were filled with {counted(int(wanted.sum()), 'drawn value')}, {share:.2%} "
        f"of all ({assets}). Training and the gate count them as observed.",
    )
