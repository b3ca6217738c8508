# SPDX-License-Identifier: GPL-2.0
"""Small SVG plots, drawn by gnuplot."""

import subprocess
from pathlib import Path
from typing import Mapping

TOOLS = {"gnuplot": "gnuplot-nox"}


def _quote(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def _draw(file: Path, height: int, commands: list[str]) -> None:
    setup = [f"set terminal svg size 560,{height} font 'sans,13' noenhanced background 'white'",
             f"set output {_quote(file)}", "set encoding utf8", "set border 3", "set tics nomirror"]
    subprocess.run(["gnuplot"], input="\n".join(setup + commands) + "\n", encoding="utf-8",
                   check=True)


def bars(file: Path, unit: str, values: Mapping[str, float]) -> None:
    rows = [f'"{name}" {value:.3g}' for name, value in values.items()]
    _draw(file, 90 + 32 * len(rows), [
        "$data << END", *rows, "END", f"set xlabel {_quote(unit)}", "unset key",
        f"set xrange [0:{1.15 * max(values.values())}]", f"set yrange [{len(rows) - 0.5}:-0.5]",
        "plot $data using ($2/2):0:($2/2):(0.3):ytic(1) with boxxyerror fill solid lc '#0072b2', "
        "'' using 2:0:(stringcolumn(2)) with labels left offset 0.5,0"])


def shows(file: Path, values: Mapping[str, float]) -> bool:
    """Whether bars() has drawn those values there."""
    drawn = file.read_text()
    return all(f">{value:.3g}<" in drawn for value in values.values())


def lines(file: Path, unit: str, series: Mapping[str, Mapping[int, float]],
          log: bool = False) -> None:
    """Each series against the number of CPUs."""
    plots = [f"'-' title {_quote(name)} with linespoints lw 2 pt {5 + 2 * i}"
             for i, name in enumerate(series)]
    data = [row for points in series.values()
            for row in [*(f"{cpus} {value}" for cpus, value in points.items()), "e"]]
    _draw(file, 320, ["set xlabel 'CPUs'", f"set ylabel {_quote(unit)}", "set logscale x 2",
                      "set logscale y" if log else "set yrange [0:*]", "set grid ytics",
                      "set key above", "plot " + ", ".join(plots), *data])
