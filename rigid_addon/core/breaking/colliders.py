"""What a piece collides as. It is the hull of each cell that the piece has, so no two pieces start in each other."""

import numpy as np
from manifold3d import Manifold

from ..geometry.collider import Floats, Hull, Hulls, Triangles
from ..geometry.hull import convex_hull, noise_of, size_of
from ..geometry.mass import MassProperties
from ..geometry.quickhull import quickhull
from ..geometry.topology import dots, lengths
from .fragment import Fragment

MEAN_GAP = 0.015  # of its cell's size: how far a hull may stand off the surface, on average
MOST_HALVINGS = 4
COARSENESS = 0.005  # of its thickness: how far a hull may fall short of a piece, to save vertices


def clouds_of(part: Fragment) -> list[Floats]:
    """Sets of points whose hulls fit the part of a solid that is in one cell."""
    gap = MEAN_GAP * size_of(part.vertices)
    return [part.vertices] if _fits(part, gap) else _halved(part, gap, MOST_HALVINGS)


def _hull_volume(points: Floats) -> tuple[float, float]:
    """And its area."""
    triangles, _, areas = quickhull(points, 0.0, 0.0)
    return float(dots(areas, points[triangles[:, 0]] - points[0]).sum() / 6), float(lengths(areas).sum() / 2)


def _fits(part: Fragment, gap: float) -> bool:
    volume, area = _hull_volume(part.vertices)
    return volume - part.mass.volume <= gap * area


def _halved(part: Fragment, gap: float, turns: int) -> list[Floats]:
    """Across whichever of its principal axes leaves the least in the hulls."""
    solid, mass = part.solid(), part.mass

    def halves(axis: Floats) -> list[Fragment]:
        sides: tuple[Manifold, Manifold] = solid.split_by_plane(axis, axis @ mass.center)
        parts = (each for side in sides for each in side.decompose())
        return [Fragment.of(each) for each in parts if each.volume() > 1e-4 * mass.volume]

    best = min(map(halves, mass.axes.T), key=lambda parts: sum(_hull_volume(each.vertices)[0] for each in parts))
    clouds = []
    for half in best:
        clouds += [half.vertices] if turns == 1 or _fits(half, gap) else _halved(half, gap, turns - 1)
    return clouds


def _in_frame(points: Floats, frame: MassProperties) -> Floats:
    return np.asarray((points - frame.center) @ frame.axes)


def hulls_of(clouds: list[Floats], frame: MassProperties) -> Hulls:
    def hull(points: Floats) -> Hull:
        return convex_hull(points, noise_of(points), COARSENESS)

    return Hulls(tuple(hull(_in_frame(points, frame)) for points in clouds))


def surface_of(fragment: Fragment, frame: MassProperties) -> Triangles:
    """For a remainder that stays passive."""
    return Triangles(_in_frame(fragment.vertices, frame), fragment.triangles)
