"""Cuts out of a body the cells that a blow can pay for.

Of a blow's energy E, the part E / (1 + r²/a²) gets as far as r, where a goes with the striker's size. Cells come loose,
nearest first, while that covers all their new faces. Each crack has two faces, so about half is left to move them.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from manifold3d import Manifold, OpType

from ..geometry.collider import Floats, Indices
from ..geometry.hull import size_of
from ..geometry.topology import Integers, lengths, members
from .fragment import Fragment, cutter
from .patterns import Pattern
from .supports import is_sunk, near
from .whole import Uncuttable

Result = TypeVar("Result")
Work = Generator[None, None, Result]  # yields where it may be broken off
Cell = tuple[Floats, Indices]  # vertices and triangles

FOCUS = 0.5  # a, over the striker's radius
OVERCUT = 1e-4  # of its size: how much larger a cell is when it is united with others, so that no film is left
CRUMB = 1e-3  # of the mean volume of a cell: anything smaller is dust
VOLUME_ERROR = 4e-3  # of the body's volume


@dataclass(frozen=True, eq=False)
class Shattering:
    solid: Manifold  # as it was
    loose: list[Fragment]
    remainders: list[Fragment]  # the connected parts of the rest
    crack_area: float  # m²
    pattern: Pattern
    unbroken_cells: list[int]  # in whole or in part
    least_volume: float  # m³ of a piece

    @property
    def count(self) -> int:
        return len(self.loose) + len(self.remainders)

    @cached_property
    def crater(self) -> Floats | None:
        """If the blow has not got through: the point of a remainder that stops it."""
        site, heading = self.pattern.site, self.pattern.heading
        size = sum(size_of(part.vertices) for part in self.remainders + self.loose)
        start, end = site - size * OVERCUT * heading, site + size * heading
        leaving = (hit.distance for hit in self.solid.ray_cast(start, end) if np.dot(hit.normal, heading) > 0)
        depth, found = next(leaving, 0.0), None
        for remainder in self.remainders:
            for hit in remainder.solid().ray_cast(start, end)[:1]:
                if hit.distance < depth:
                    depth, found = hit.distance, np.array(hit.position)
        return found

    def cells_of(self, remainder: Fragment) -> Iterator[list[Fragment]]:
        """Cell by cell, what it has of each."""
        solid, low, high = remainder.solid(), remainder.vertices.min(axis=0), remainder.vertices.max(axis=0)
        for number in self.unbroken_cells:
            corners, triangles = self.pattern.cell(number)
            if (corners.min(axis=0) < high).all() and (corners.max(axis=0) > low).all():
                yield _parts(solid ^ cutter(corners, triangles), self.least_volume)


def shatter(
    body: Fragment, zone: Manifold | None, pattern: Pattern, area: float, radius: float, ground: Floats
) -> Work[Shattering | None]:
    """`area` (m²) is the blow's energy over the strength, and `radius` (m) the striker's. None if nothing gives."""
    solid = body.solid()
    region = solid if zone is None else solid ^ zone
    least_volume = CRUMB * region.volume() / len(pattern.seeds)
    loose, cells, spent = yield from _loosen(region, pattern, area, radius, least_volume, near(body, ground))
    if not spent:
        return None
    unbroken = [number for number in range(len(pattern.seeds)) if number not in cells]
    if len(cells) < len(unbroken):
        hole = yield from _union(list(cells.values()))
        rest = solid - (hole if zone is None else hole ^ zone)
    else:
        kept = yield from _union([pattern.cell(number) for number in unbroken])
        rest = solid ^ kept if zone is None else solid - (zone - kept)
    remainders = _parts(rest, least_volume)
    if len(loose) + len(remainders) < 2:
        return None
    if abs(sum(part.mass.volume for part in loose + remainders) / body.mass.volume - 1) > VOLUME_ERROR:
        raise Uncuttable("its surface passes through itself, so its pieces would not add up to it")
    crack_area = (spent + sum(part.fresh_area for part in remainders)) / 2
    unbroken += [] if zone is None else cells
    return Shattering(solid, loose, remainders, crack_area, pattern, unbroken, least_volume)


def _loosen(
    region: Manifold, pattern: Pattern, area: float, radius: float, least_volume: float, ground: Floats
) -> Work[tuple[list[Fragment], dict[int, Cell], float]]:
    """Returns the pieces that come loose, their cells by number, and the area (m²) of their new faces."""
    loose: list[Fragment] = []
    cells: dict[int, Cell] = {}
    spent = 0.0

    def reaching(distance: float) -> float:
        return area / (1 + (distance / (FOCUS * radius)) ** 2)

    for group in members(np.unique(pattern.remoteness, return_inverse=True)[1]):
        own = {number: pattern.cell(number) for number in group.tolist()}
        parts: list[Fragment] = []
        for cell in own.values():
            parts += _parts(region ^ cutter(*cell), least_volume)
            yield None
        total, remoteness = spent + sum(part.fresh_area for part in parts), pattern.remoteness[group[0]]
        if total > reaching(remoteness):
            break
        is_in_the_way = any(lengths(part.vertices - pattern.site).min() < radius for part in parts)
        if (
            is_in_the_way
            or not (loose and parts)
            or (
                total <= reaching(remoteness + _overhang(pattern, group, parts))
                and not any(is_sunk(part, pattern.site, ground) for part in parts)
            )
        ):
            spent = total
            loose += parts
            cells |= own
    return loose, cells, spent


def _overhang(pattern: Pattern, group: Integers, parts: list[Fragment]) -> float:
    """m by which the bulk of some cells is farther from the blow than their seeds. An outermost one's can be far."""
    centre = np.average([part.mass.center for part in parts], axis=0, weights=[part.mass.volume for part in parts])
    seed = pattern.seeds[group].mean(axis=0) @ pattern.stretch
    return max(float(np.linalg.norm(centre - pattern.site) - np.linalg.norm(seed)), 0.0)


def _union(cells: list[Cell]) -> Work[Manifold]:
    """By halves, so that most faces vanish early and no one turn is long."""
    centres = np.array([corners.mean(axis=0) for corners, _ in cells])
    if len(cells) <= 8:
        grown = [
            cutter(corners + OVERCUT * (corners - centre), faces) for (corners, faces), centre in zip(cells, centres)
        ]
        return Manifold.batch_boolean(grown, OpType.Add)
    one, other = np.array_split(centres[:, np.ptp(centres, axis=0).argmax()].argsort(kind="stable"), 2)
    union = (yield from _union([cells[i] for i in one])) + (yield from _union([cells[i] for i in other]))
    union.status()  # manifold3d would put the work off
    yield None
    return union


def _parts(solid: Manifold, least_volume: float) -> list[Fragment]:
    return [Fragment.of(part) for part in solid.decompose() if part.volume() > least_volume]
