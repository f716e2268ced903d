"""A body that can break, and what a blow makes of it. All is in the axes of the unbroken mesh, at the body's scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from manifold3d import Manifold

from ..fracture import Fracture
from ..geometry.collider import Floats
from ..geometry.hull import size_of
from ..geometry.topology import lengths
from .colliders import clouds_of
from .fragment import Fragment, joined
from .patterns import lay_pattern
from .shattering import Shattering, Work, shatter
from .supports import standing
from .whole import Trim

FINEST = 0.05  # of the mean volume of a cell: those at the blow are seldom smaller
COARSEST = 0.5  # of the pieces for each m³ that the whole has: the fewest that a remainder is left with
SKIN = 1e-4  # of its size: a blow counts as this far inside the surface, where a zone's own may be


@dataclass(frozen=True, eq=False)
class Breakable:
    fracture: Fracture
    mesh: Fragment
    trim: Trim
    quota: int  # the pieces that it may yet come to
    zone: Manifold | None
    grain: Floats
    variant: int  # tells the bodies of a crowd apart
    whole_volume: float  # m³, before any break

    def struck(
        self, site: Floats, heading: Floats, energy: float, radius: float, ground: Floats
    ) -> Work[Shattering | None]:
        """By a striker of this radius (m) and energy (J). `ground` has the triangles that it may be sunk in."""
        solid = self.mesh.solid()
        region = solid if self.zone is None else solid ^ self.zone
        if not region.volume() > 0:
            return None
        random = np.random.default_rng([self.fracture.seed, self.variant, self.quota])
        pattern = lay_pattern(self.fracture.pattern, self.mesh, region, self.quota, site, heading, self.grain, random)
        if pattern is None:
            return None
        return (yield from shatter(self.mesh, self.zone, pattern, energy / self.fracture.crack_energy, radius, ground))

    def shown(self) -> Fragment:
        corners = self.trim.corners.reshape(-1, 3)
        return joined(
            [self.mesh, Fragment(corners, np.arange(len(corners), dtype=np.int32).reshape(-1, 3), self.trim.sources)]
        )

    def may_break_at(self, site: Floats, heading: Floats) -> bool:
        inside = site + SKIN * size_of(self.mesh.vertices) * heading
        return self.zone is None or self.zone.winding_number(inside[None])[0] > 0


class Child(NamedTuple):
    own: Breakable
    clouds: list[Floats]  # whose hulls it collides as; none if it stays passive
    is_loose: bool  # and not a remainder


def bearable_energy(fracture: Fracture, volume: float | Floats, area: float | Floats, quota: int) -> Floats:
    """J: about the cost of the smallest cell, as a cube or as a tile of the body's mean thickness."""
    cell = FINEST * volume / quota
    return np.asarray(fracture.crack_energy * np.minimum(3 * cell ** (2 / 3), 2 * np.sqrt(cell * 2 * volume / area)))


def children_of(
    parent: Breakable, shattering: Shattering, surroundings: Callable[[], Floats] | None
) -> Work[list[Child]]:
    """`surroundings` is for a passive body, and gives the triangles that may hold it up."""
    remainders = shattering.remainders
    stands = (
        standing(parent.mesh, remainders, surroundings()) if surroundings and remainders else [False] * len(remainders)
    )
    parts: list[tuple[Fragment, list[Floats], bool]] = []
    if any(stands):
        parts.append((joined([part for part, is_held in zip(remainders, stands) if is_held]), [], False))
    for part in (part for part, is_held in zip(remainders, stands) if not is_held):
        clouds: list[Floats] = []
        for cell in shattering.cells_of(part):
            clouds += (cloud for share in cell for cloud in clouds_of(share))
            yield None
        parts.append((part, clouds or clouds_of(part), False))
    for part in shattering.loose:
        parts.append((part, clouds_of(part), True))
        yield None
    meshes = [mesh for mesh, _, _ in parts]
    # What is left of the quota goes by volume, so a large piece can break again. A remainder always can.
    volumes = np.array([mesh.mass.volume for mesh in meshes])
    quotas = 1 + max(parent.quota - len(parts), 0) * volumes // volumes.sum()
    least = np.ceil(COARSEST * parent.fracture.pieces * volumes / parent.whole_volume)
    quotas = np.where([is_loose for _, _, is_loose in parts], quotas, np.maximum(quotas, least))
    return [
        Child(
            replace(parent, mesh=mesh.aged(), trim=trim, quota=int(quota)),
            clouds and [*clouds, *trim.corners],
            is_loose,
        )
        for (mesh, clouds, is_loose), trim, quota in zip(parts, _shared_out(parent.trim, meshes), quotas)
    ]


def nearest(meshes: list[Fragment], points: Floats) -> list[int]:
    """For each point, the mesh that it is in, or else nearest to."""
    lows, highs = (np.array([end(mesh.vertices, axis=0) for mesh in meshes]) for end in (np.min, np.max))
    found, speck = [], SKIN**2 * np.ptp(np.vstack((lows, highs)), axis=0).max()
    for point in points:
        bounds = lengths(np.maximum(np.maximum(lows - point, point - highs), 0))
        probe, best = Manifold.cube((speck,) * 3, center=True).translate(point), int(bounds.argmin())
        least = float(lengths(meshes[best].vertices - point).min())
        for number in bounds.argsort(kind="stable").tolist():
            if bounds[number] < least and (gap := meshes[number].solid().min_gap(probe, least)) < least:
                best, least = number, gap
        found.append(best)
    return found


def _shared_out(trim: Trim, meshes: list[Fragment]) -> list[Trim]:
    if len(trim.sources) == 0:
        return [trim] * len(meshes)
    owners = np.array(nearest(meshes, trim.corners.mean(axis=1)))
    return [Trim(trim.corners[owners == number], trim.sources[owners == number]) for number in range(len(meshes))]
