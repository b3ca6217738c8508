# SPDX-License-Identifier: GPL-2.0
"""The manual against the code: its C compiles, its links lead somewhere, and nothing is stale."""

import re
import tempfile
from pathlib import Path

from bench.report import publish
from scripts.checks import ktap
from scripts.vm import host, kernels

REFERENCE = host.CHECKOUT / "docs/reference.rst"
HEADERS = ("pool", "work", "delayed", "group", "fork", "loop", "frame", "stream", "op", "relay",
           "workqueue")


def _reference() -> str:
    """kernel-doc writes for Sphinx. Its directives become headings, which any viewer shows."""
    text = ".. Made from the headers by make reference.\n\nAPI reference\n=============\n"
    for name in HEADERS:
        part = host.output([kernels.source() / "scripts/kernel-doc", "-rst", "-sphinx-version",
                            "3", f"kmod/include/kws/{name}.h"], host.CHECKOUT)
        part = re.sub(r"^\.\. c:\w+:: (.*)$", lambda m: f"``{m[1]}``\n{'~' * (len(m[1]) + 4)}",
                      part, flags=re.MULTILINE)
        part = re.sub(r"^\.\. container:: kernelindent\n|^  ", "", part, flags=re.MULTILINE)
        part = re.sub(r":c:\w+:`([^`<]*?)\s*(<.*?>)?`", r"``\1``", part)
        text += f"\n<kws/{name}.h>\n{'-' * (len(name) + 8)}\n\n{part}"
    return re.sub(r"\n\s*\n", "\n\n", text).rstrip() + "\n"


def main() -> None:
    REFERENCE.write_text(_reference())


def _broken_links(page: Path) -> list[str]:
    broken = []
    for link, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / link if link else page
        if not target.exists() or anchor and anchor not in (
                re.sub(r"[^\w-]", "", title.lower().replace(" ", "-"))
                for title in re.findall(r"^#+ (.*)$", target.read_text(), re.MULTILINE)):
            broken.append(f"{page.name} links to {link}#{anchor}")
    return broken


def check() -> ktap.Tally:
    pages = [host.CHECKOUT / name for name in host.source_files("*.md")]
    tally = ktap.Tally(3, [link for page in pages for link in _broken_links(page)])
    if REFERENCE.read_text() != _reference():
        tally.failures.append("docs/reference.rst is out of date: run make reference")
    tally.failures += [f"{file.name} is out of date: run make performance"
                       for file in publish.stale()]

    with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
        objects: list[str] = []
        for page in pages:
            for code in re.findall(r"^```c\n(.*?)^```", page.read_text(), re.M | re.S):
                objects.append(f"{page.stem}_{len(objects)}.o")
                Path(scratch, objects[-1]).with_suffix(".c").write_text(code)
        Path(scratch, "Kbuild").write_text(
            f"obj-m := {' '.join(objects)}\nccflags-y := -Werror -Wno-unused-function "
            "-Wno-missing-prototypes -Wno-missing-declarations -I$(src)/kws -I$(src)/uapi\n")
        Path(scratch, "kws").symlink_to(host.CHECKOUT / "kmod/include")
        Path(scratch, "uapi").symlink_to(host.CHECKOUT / "uapi")
        host.output(["make", host.JOBS, "-C", kernels.default().headers, f"M={scratch}", *objects])
    tally.passed += len(objects)
    return tally
