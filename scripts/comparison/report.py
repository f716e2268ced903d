"""Markdown for the manual."""

import os
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def figure(value: float) -> str:
    """Two significant digits, or all of them before the point."""
    return f"{value:,.0f}" if not value < 10 else f"{value:#.2g}" if value >= 0.001 else "< 0.001"


def machine(packages: Iterable[str]) -> str:
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    cores = f"{os.cpu_count()} cores"
    return f"{platform.system()} {platform.machine()}, {cores}; Python {platform.python_version()}, {versions}.\n"
