# SPDX-License-Identifier: GPL-2.0
"""Tables in Markdown, padded so that they read as well in a terminal."""

import statistics
from typing import Callable, Iterable, Sequence

from bench.report.samples import number

Rows = Iterable[Sequence[str]]


def _ranged(values: Sequence[float], show: Callable[[float], str], unit: str = "") -> str:
    """The median of the boots, and their range."""
    extent = f" ({show(min(values))}–{show(max(values))})" * (len(values) > 1)
    return show(statistics.median(values)) + unit + extent


def times(ratios: Sequence[float]) -> str:
    return _ranged(ratios, lambda ratio: f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}", "×")


def ranged(values: Sequence[float], unit: float = 1) -> str:
    return _ranged(values, lambda value: number(value / unit))


def median(values: Sequence[float], unit: float = 1) -> str:
    return number(statistics.median(values) / unit)


def table(header: Sequence[str], body: Rows) -> str:
    rows = [header, *body]
    widths = [max(3, *map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
