# SPDX-License-Identifier: GPL-2.0
"""results.json: for each part of make bench, where it ran and the figures of each of its boots."""

import dataclasses
import json
import re
from pathlib import Path

from bench.report.samples import Figures
from scripts.vm import host

MEASURED = host.CHECKOUT / "build/bench/results.json"
PUBLISHED = host.CHECKOUT / "docs/results.json"


@dataclasses.dataclass
class Part:
    where: str
    boots: list[Figures]
    # LOADS= has left some out.
    partial: bool = False

    def loads(self, start: str = "") -> list[str]:
        return [load for load in self.boots[0] if load.startswith(start)]

    def has(self, load: str, engine: str) -> bool:
        return engine in self.boots[0].get(load, {})

    def values(self, load: str, engine: str, figure: str = "wall_ns") -> list[float]:
        """One for each boot."""
        return [boot[load][engine].get(figure, 0) for boot in self.boots]

    def ratios(self, load: str, over: str, under: str, figure: str = "wall_ns") -> list[float]:
        """Of two engines in the same boot."""
        return [a / b for a, b in zip(self.values(load, over, figure),
                                      self.values(load, under, figure))]


Results = dict[str, Part]


def write(file: Path, results: Results) -> None:
    """An engine's figures share a line. They have five digits, and zeros are left out."""
    def short(boot: Figures) -> Figures:
        return {load: {engine: {name: float(f"{value:.5g}") for name, value in got.items() if value}
                       for engine, got in engines.items()} for load, engines in boot.items()}

    text = json.dumps({name: {**vars(part), "boots": [*map(short, part.boots)]}
                       for name, part in results.items()}, indent=1)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(re.sub(r"\{[^{}]*\}", lambda got: re.sub(r"\n *", " ", got[0]), text) + "\n")


def read(file: Path) -> Results:
    try:
        return {name: Part(**part) for name, part in json.loads(file.read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise host.Failure(f"cannot read the results in {file}: {error}") from None
