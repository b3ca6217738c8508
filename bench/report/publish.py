# SPDX-License-Identifier: GPL-2.0
"""make performance: the manual's tables and plots, from docs/results.json.

Whatever make bench has measured in this checkout first replaces the same parts of that file. A page
asks for a table with "<!-- table: NAME -->", and "<!-- end -->" follows the table.
"""

import re
from pathlib import Path
from typing import Callable

from bench.report import modules, parts, plot, results, tables
from bench.report.results import Part, Results
from scripts.vm import host

PAGES = [host.CHECKOUT / name for name in ("README.md", "docs/performance.md")]
PLOTS = host.CHECKOUT / "docs/plots"
PLACE = re.compile(r"(?s)(<!-- table: (\w+) -->\n).*?(<!-- end -->)")
TABLES: dict[str, Callable[[Results], str]] = {table.__name__: table for table in (
    modules.speed, modules.tuned, modules.costs, modules.neighbour, modules.counts, tables.guests,
    tables.split, tables.test_workqueue, tables.drop_in, tables.storage, tables.items,
    tables.more_items, tables.bursts, tables.sharing, tables.forks, tables.scaling,
    tables.user_space, tables.headlines)}


def _filled(page: Path, figures: Results) -> str:
    return PLACE.sub(lambda place: f"{place[1]}\n{TABLES[place[2]](figures)}\n\n{place[3]}",
                     page.read_text())


def draw(kernel: Part, directory: Path) -> None:
    host.need(plot.TOOLS)
    for name, values in tables.bars(kernel).items():
        plot.bars(directory / f"{name}.svg", "times the speed of the better workqueue", values)


def stale() -> list[Path]:
    """The pages and plots that do not show the published results."""
    figures = results.read(results.PUBLISHED)
    return [*(page for page in PAGES if page.read_text() != _filled(page, figures)),
            *(PLOTS / f"{name}.svg" for name, values in tables.bars(figures["kernel"]).items()
              if not plot.shows(PLOTS / f"{name}.svg", values))]


def main() -> None:
    figures = results.read(results.PUBLISHED)
    if results.MEASURED.exists():
        new = results.read(results.MEASURED)
        if partial := [name for name, part in new.items() if part.partial]:
            raise host.Failure(f"{results.MEASURED} has only some loads of {', '.join(partial)}; "
                               "run make bench without LOADS= and SAMPLES=, or remove that file")
        figures |= new
    results.write(results.PUBLISHED, {name: figures[name] for name in parts.PARTS})
    figures = results.read(results.PUBLISHED)
    for page in PAGES:
        page.write_text(_filled(page, figures))
    draw(figures["kernel"], PLOTS)
