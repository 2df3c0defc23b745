"""The rest of a bar, real beside synthetic: ranges, opening gaps and volume."""

from collections.abc import Callable, Mapping

import numpy as np

from fingen.tasks.report import statistics
from fingen.tasks.report.curves import PERCENTILES
from fingen.tasks.report.series import MOST_VALUES, Curve, tamed
from fingen.tasks.report.subject import Subject
from fingen_models.data.arrays import Array
from fingen_models.data.kinds import Kind, coordinates
from fingen_models.data.quantiles import quantiles

Fields = Mapping[str, Array]  # one asset's, each (paths, bars); prices as logarithms
USUAL_BARS = 20
DECILES = np.arange(1, 11)


def _ranges(fields: Fields) -> Array:
    return _percentiles(fields["high"] - fields["low"])


def _gaps(fields: Fields) -> Array:
    return _percentiles(fields["open"][:, 1:] - fields["close"][:, :-1])


def _volumes(fields: Fields) -> Array:
    return _percentiles(_relative_volume(fields))


def _volume_by_move(fields: Fields) -> Array:
    volume = _relative_volume(fields)
    sizes = np.abs(np.diff(fields["close"]))[:, USUAL_BARS - 1 :]
    seen = np.isfinite(volume + sizes)
    tenths = np.array_split(volume[seen][np.argsort(sizes[seen])], len(DECILES))
    return np.array([[statistics.mean(tenth, 0) for tenth in tenths]])


def _relative_volume(fields: Fields) -> Array:
    """Over the mean of the bars before, since volume grows many times over in a long history."""
    volume = fields["volume"]
    total, count = (statistics.window_sums(part, USUAL_BARS) for part in (volume, volume >= 0))
    return tamed(volume[:, USUAL_BARS:] / (total / count)[:, :-1])


def _percentiles(values: Array) -> Array:
    return quantiles(np.append(values, np.nan)[None], PERCENTILES)


# Each measure: the fields that it needs, its x values, and how it is worked out.
MEASURES: dict[str, tuple[tuple[str, ...], Array, Callable[[Fields], Array]]] = {
    "range": (("high", "low"), PERCENTILES, _ranges),
    "gap": (("open",), PERCENTILES, _gaps),
    "volume": (("volume",), PERCENTILES, _volumes),
    "volume by move": (("volume",), DECILES, _volume_by_move),
}


def bar_curves(subject: Subject, column: int) -> dict[str, Curve]:
    """The measures that both the history and the paths have the fields for."""
    history, sample = subject.history, subject.sample
    paths = -(-MOST_VALUES // 4 // sample.values.shape[1])
    kind = history.kinds[column]
    real = _scaled({name: field[None, :, column] for name, field in history.fields.items()}, kind)
    made = _scaled({name: field[:paths, :, column] for name, field in sample.fields.items()}, kind)
    return {
        measure: Curve.of(x, compute(real), compute(made))
        for measure, (needs, x, compute) in MEASURES.items()
        if {*needs, "close"} <= real.keys() & made.keys()
    }


def _scaled(fields: Fields, kind: Kind) -> Fields:
    return {
        name: tamed(field if name == "volume" else coordinates(field[..., None], [kind])[..., 0])
        for name, field in fields.items()
        if np.isfinite(field).any()
    }
