"""Patterns of cracks: convex cells that fill the space round a solid, and are smallest where it is struck.

Each cell has a seed in the solid. Space is first divided into *sheaves*, which fan out from one apex, and each sheaf
among its own seeds by Voronoi's rule. Glass has wedges round the line of the blow, whose walls are the radial cracks.
A slab has cones that widen away from the blow, so that a plug can leave it. Any other solid is one sheaf.
"""

import math
from dataclasses import dataclass

import numpy as np
from manifold3d import Manifold

from ..geometry.collider import Floats, Indices
from ..geometry.quickhull import quickhull
from ..geometry.topology import Integers, area_vectors, dots, lengths, units
from .fragment import Fragment

CORE = 0.12  # of the farthest distance from the blow: within it cells are of one size, and beyond it they grow
CHOICE = 30  # points of the solid that are tried for each seed
MOST_TRIES = 1_000_000
SLAB = 0.25  # of its width: the most that a slab is thick
APEX = 1.5  # of the farthest distance from the blow: how far before a slab its cones meet
SPLINTER = 6.0  # times as long as they are wide
WEDGES = 2.2  # times the root of the number of cells
RING_TILT = 0.35  # of its angle from the middle of its wedge: what a seed keeps, which tilts the ring cracks
DAGGERS = 0.35  # the scatter in the logarithm of how far each wedge comes loose
BOX = np.vstack([np.eye(3), -np.eye(3)])


@dataclass(frozen=True, eq=False)
class Pattern:
    """Its own coordinates start at the blow, and are squeezed along the grain."""

    site: Floats  # m
    heading: Floats  # of the blow; in a slab, straight through
    stretch: Floats  # (3, 3), from its coordinates to the mesh's
    seeds: Floats
    sheaves: Integers  # of each seed
    apex: Floats
    headings: Floats  # of each sheaf: a point is in the one whose heading it lies farthest along
    bounds: Floats  # along each row of BOX
    remoteness: Floats  # m, of each cell from the first. Those that must come loose together have the same.
    source: Floats  # m, in the mesh's axes: pieces that fly straight away from here do not jam

    def cell(self, number: int) -> tuple[Floats, Indices]:
        """Its vertices in the mesh's axes, and its triangles."""
        seed, sheaf = self.seeds[number], self.sheaves[number]
        neighbours = self.seeds[self.sheaves == sheaf] - seed
        walls = self.headings - self.headings[sheaf]
        normals = np.concatenate([neighbours, walls, BOX])
        heights = np.concatenate(
            [dots(neighbours, neighbours) / 2, walls @ (self.apex - seed), self.bounds - BOX @ seed]
        )
        corners = (seed + _corners(normals[heights > 0] / heights[heights > 0, None])) @ self.stretch + self.site
        return corners, quickhull(corners, 0.0, 0.0)[0]


def _corners(poles: Floats) -> Floats:
    """Of the region p·x ≤ 1, for all poles p. By duality each face of the poles' hull is one of its corners."""
    faces = quickhull(poles, 0.0, 0.0)[0]
    normals = area_vectors(poles, faces)
    corners = normals / np.maximum(dots(normals, poles[faces[:, 0]]), 1e-300)[:, None]
    # Planes that share an edge give a face with no area, whose corner may be anywhere.
    used = poles[np.unique(faces)]
    return np.ascontiguousarray(corners[(corners @ used.T).max(axis=1) < 1 + 1e-5])


def lay_pattern(
    kind: str, body: Fragment, region: Manifold, count: int, site: Floats, heading: Floats, grain: Floats,
    random: np.random.Generator,
) -> Pattern | None:  # fmt: skip
    """`count` cells over the `region` of a body that may break, for a blow that comes in at `site` along `heading`.

    None if the region is too slight to take two.
    """
    along = np.outer(grain, grain) * (kind == "WOOD")
    stretch, squeeze = np.eye(3) + (SPLINTER - 1) * along, np.eye(3) + (1 / SPLINTER - 1) * along
    corners = (body.vertices - site) @ squeeze
    seeds, farthest = _sow(region, count, site, squeeze, random), float(lengths(corners).max())
    if len(seeds) < 2:
        return None
    widths = np.ptp(body.vertices @ body.mass.axes, axis=0)
    is_slab = widths[2] < SLAB * widths[1]
    if is_slab:
        heading = body.mass.axes[:, 2] * math.copysign(1, heading @ body.mass.axes[:, 2])
    axis = units((heading @ stretch)[None])[0]
    source = -axis * farthest * (APEX if is_slab else CORE)
    apex, sheaves, headings = source, np.zeros(len(seeds), np.int64), axis[None]
    if kind == "GLASS":
        apex, headings = np.zeros(3), _wedges(seeds, axis, random)
        sheaves = (seeds @ headings.T).argmax(axis=1)
        seeds = _in_rings(seeds, headings[sheaves], axis, float(np.mean(seeds @ axis)) if is_slab else None)
        spots = _tips_first(seeds * random.lognormal(0, DAGGERS, len(headings))[sheaves, None], sheaves)
    elif is_slab:
        heads = _spaced(seeds - np.outer(seeds @ axis, axis), np.ptp(corners @ axis) / 2)
        headings = units(seeds[heads] - apex)
        sheaves = ((seeds - apex) @ headings.T).argmax(axis=1)
        spots = (seeds[heads] - np.outer(seeds[heads] @ axis, axis))[sheaves]
    else:
        spots = seeds
    remoteness = np.sqrt(lengths(spots) * lengths(spots @ stretch))
    remoteness -= remoteness.min()
    bounds = (np.vstack([corners, seeds]) @ BOX.T).max(axis=0) + CORE * farthest
    return Pattern(site, heading, stretch, seeds, sheaves, apex, headings, bounds, remoteness, site + source @ stretch)


def _sow(region: Manifold, count: int, site: Floats, squeeze: Floats, random: np.random.Generator) -> Floats:
    """Points of the region, as dense as 1/(r + r₀)². Candidates run a race in which each one's pace is that density."""
    shape = Fragment.of(region)
    own = (shape.vertices - site) @ shape.mass.axes
    low, high = own.min(axis=0), own.max(axis=0)
    tries = int(min(CHOICE * count * np.prod(high - low) / shape.mass.volume, MOST_TRIES))
    points = random.uniform(low, high, (tries, 3)) @ shape.mass.axes.T
    distances = lengths(points @ squeeze)
    points = points[(random.exponential(size=tries) * (distances + CORE * distances.max()) ** 2).argsort()]
    seeds = np.empty((0, 3))
    for batch in np.array_split(points, CHOICE):
        seeds = np.vstack([seeds, batch[np.array(region.winding_number(batch + site), int) > 0]])
        if len(seeds) >= count:
            break
    return np.asarray(seeds[:count] @ squeeze)


def _wedges(seeds: Floats, axis: Floats, random: np.random.Generator) -> Floats:
    """Headings square to the axis. They are those of seeds, so that no wedge is empty."""
    across = units(seeds - np.outer(seeds @ axis, axis))
    angles = np.arctan2(np.cross(across[:1], across) @ axis, across @ across[:1].ravel())
    count = min(math.ceil(WEDGES * math.sqrt(len(seeds))), len(seeds))
    places = (np.arange(count) + random.uniform(0.15, 0.85, count)) * len(seeds) / count
    return across[angles.argsort()[np.unique(places.astype(int))]]


def _in_rings(seeds: Floats, headings: Floats, axis: Floats, level: float | None) -> Floats:
    """Draws seeds towards the middles of their wedges and, in a pane, onto one level."""
    depths = seeds @ axis
    across = seeds - np.outer(depths, axis)
    flat = (1 - RING_TILT) * headings * lengths(across)[:, None] + RING_TILT * across
    return np.asarray(flat + np.outer(depths if level is None else np.full(len(seeds), level), axis))


def _tips_first(spots: Floats, sheaves: Integers) -> Floats:
    """The innermost cell of a wedge reaches to the blow, however far out its seed is, and so comes early."""
    distances = lengths(spots)
    order = distances.argsort()
    is_tip = np.isin(np.arange(len(spots)), order[np.unique(sheaves[order], return_index=True)[1]])
    share = min(distances[~is_tip].min(initial=np.inf) / distances[is_tip].max(), 1.0)
    return np.asarray(spots * np.where(is_tip, share, 1.0)[:, None])


def _spaced(points: Floats, gap: float) -> Integers:
    """The points that are left when each sends away all later ones within `gap` of it."""
    is_left = np.ones(len(points), bool)
    for number in range(len(points)):
        if is_left[number]:
            is_left[number + 1 :] &= lengths(points[number + 1 :] - points[number]) > gap
    return np.flatnonzero(is_left)
