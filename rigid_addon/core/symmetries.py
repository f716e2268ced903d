"""The proper rotations that leave a shape colliding and tumbling as it did.

A round shape has those of its sphere or axis. Any other has those of its convex hull that also keep its centre of mass,
its inertia and its hollows. Dimples such as a die's pips are let pass: nothing that is flat or large can reach them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .geometry.collider import Hull
from .geometry.hull import convex_hull, noise_of
from .inputs.checks import UNTURNED, Floats
from .math import quaternions
from .shape import Shape

# Lengths are shares of the radius, which is the distance from the centre to the farthest point.
MISFIT = 2e-3  # by which a turned surface may miss itself
SAME_POINT = 1e-5
WARP = 0.02  # by which the middle of a face may miss, since a bent quad can be cut either way
DIMPLE_DEPTH = 0.2
DIMPLE_SHARE = 0.05  # of the hull's volume, for all dimples together
IMBALANCE = 0.02  # by which the centre of mass may move, and the share by which a moment of inertia may change
SAME_TURN = np.radians(1.0)
MOST_IMAGES = 512  # of a point, and eight times as many of a pair of points
FEW = 32  # points that are tried before the rest
PAIRS_AT_ONCE = 200_000  # of a point and a face
SLANT = np.array([0.5377, 0.3188, 0.7806])  # a direction along which a modelled mesh has no two points level


@dataclass(frozen=True, eq=False)
class Symmetries:
    """In the mesh's axes."""

    centre: Floats  # m: the point that they turn about
    turns: Floats  # (n, 4) quaternions, least first
    axis: Floats | None = None  # each may be followed by any turn about this
    is_spherical: bool = False

    @property
    def is_trivial(self) -> bool:
        return len(self.turns) == 1 and not self.is_spherical

    def nearest(self, side: Floats, goal: Floats) -> tuple[Floats, float]:
        """The least turn that takes one unit vector nearest to another, and the angle that is left."""
        turns = self.turns
        if self.is_spherical:
            across = np.cross(side, goal)
            is_in_line = np.linalg.norm(across) < SAME_POINT
            turns = _about(_unit(np.cross(side, np.eye(3)[abs(side).argmin()]) if is_in_line else across), side, goal)[
                None
            ]
        elif self.axis is not None:
            turns = np.array(
                [quaternions.multiply(_about(self.axis, quaternions.rotate(q, side), goal), q) for q in turns]
            )
        angles = np.arccos(np.clip(quaternions.rotate(turns, side) @ goal, -1, 1))
        best = int(np.argmax(angles <= angles.min() + SAME_TURN / 4))
        return turns[best], float(angles[best])

    def images(self, side: Floats) -> Floats:
        """Where they take a unit vector. For a round shape, only the ends of its axis stand out."""
        if self.is_spherical or (self.axis is not None and abs(side @ self.axis) < np.cos(SAME_TURN)):
            return np.empty((0, 3))
        return quaternions.rotate(self.turns, side)

    def include(self, turn: Floats) -> bool:
        turn = _unit(turn)
        if self.axis is not None:
            return bool(abs(quaternions.rotate(turn, self.axis) @ self.axis) > np.cos(SAME_TURN))
        return self.is_spherical or bool(abs(self.turns @ turn).max() > np.cos(SAME_TURN / 2))


@lru_cache(16)
def symmetries_of(shape: Shape) -> Symmetries:
    if shape.kind == "SPHERE":
        return Symmetries(shape.center_of_mass, np.array([UNTURNED], float), is_spherical=True)
    if shape.kind in ("CYLINDER", "CAPSULE"):
        across, _, axis = shape.principal_axes.T
        return Symmetries(shape.center_of_mass, np.array([UNTURNED, (0, *across)]), axis)
    points = shape.vertices[np.unique(shape.triangles)]
    hull = convex_hull(points, noise_of(points))
    centre, volume = _centre_and_volume(hull)
    radius = np.linalg.norm(hull.vertices - centre, axis=1).max()
    corners, points = (hull.vertices - centre) / radius, (points - centre) / radius
    heights = _heights_above(corners, hull)
    turns = [turn for turn in _candidates(points, heights) if _keeps_balance(turn, shape, centre, radius)]
    turns = [turn for turn in turns if _fits(corners, turn, heights)]
    if len(turns) > 1 and shape.kind == "MESH":
        faces = (shape.vertices[shape.triangles] - centre) / radius
        is_nearly_full = not shape.is_shell and shape.volume >= (1 - DIMPLE_SHARE) * volume
        if not (
            is_nearly_full
            and _all_within(np.vstack((points, faces.mean(axis=1))), lambda some: -heights(some), DIMPLE_DEPTH)
        ):
            turns = _keeping_hollows(turns, points, faces)
    return Symmetries(centre, quaternions.from_matrices(np.array(turns)))


Distances = Callable[[Floats], Floats]  # of points from a surface


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _about(axis: Floats, side: Floats, goal: Floats) -> Floats:
    """The turn about an axis that takes one vector nearest to another."""
    sine, cosine = axis @ np.cross(side, goal), side @ goal - (side @ axis) * (goal @ axis)
    return quaternions.from_turn(axis * np.arctan2(sine, cosine) * (np.hypot(sine, cosine) > SAME_POINT))


def _centre_and_volume(hull: Hull) -> tuple[Floats, float]:
    """The centre is that of its surface, which a flat hull has too."""
    starts, loops = hull.face_starts, hull.vertices[hull.face_vertices]
    first = np.repeat(starts[:-1], np.diff(starts))
    following = np.arange(1, len(loops) + 1)
    following[starts[1:] - 1] = starts[:-1]
    a, b, c = loops[first], loops, loops[following]
    normals = np.cross(b - a, c - a)
    centre = np.average((a + b + c) / 3, axis=0, weights=np.linalg.norm(normals, axis=1))
    return centre, float(np.vdot(a - centre, normals) / 6)


def _heights_above(corners: Floats, hull: Hull) -> Distances:
    normals = hull.normals
    levels = np.einsum(
        "ij,ij->i", normals[np.repeat(np.arange(len(normals)), np.diff(hull.face_starts))], corners[hull.face_vertices]
    )
    levels = np.maximum.reduceat(levels, hull.face_starts[:-1])
    if len(normals) == 2:  # a polygon, whose edges bound it too
        loop = corners[hull.face_vertices[: hull.face_starts[1]]]
        outward = _unit(np.cross(np.roll(loop, -1, axis=0) - loop, normals[0]))
        normals, levels = np.vstack((normals, outward)), np.append(levels, np.einsum("ij,ij->i", outward, loop))
    return lambda points: np.concatenate(
        [(some @ normals.T - levels).max(axis=1) for some in _lots(points, len(levels))]
    )


def _lots(points: Floats, face_count: int) -> list[Floats]:
    return np.array_split(points, min(len(points), len(points) * face_count // PAIRS_AT_ONCE + 1))


def _candidates(points: Floats, heights: Distances) -> list[Floats]:
    """Matrices, least turn first. A rotation is fixed by where it takes two points, which keep lengths and angle."""
    radii = np.linalg.norm(points, axis=1)
    a = points[radii.argmax()]
    b = points[np.linalg.norm(np.cross(points, a), axis=1).argmax()]
    firsts, seconds = (points[_least(abs(radii - np.linalg.norm(each)), MOST_IMAGES)] for each in (a, b))
    errors = abs(firsts @ seconds.T - a @ b) + abs(np.linalg.norm(seconds, axis=1) - np.linalg.norm(b))
    errors += abs(np.linalg.norm(firsts, axis=1) - 1)[:, None]
    errors[np.linalg.norm(np.cross(firsts[:, None], seconds), axis=2) == 0] = np.inf
    i, j = np.divmod(_least(errors.ravel() / 3, 8 * MOST_IMAGES), len(seconds))
    turns = _frames(firsts[i], seconds[j]) @ _frames(a, b).T
    few = points[:: len(points) // FEW + 1]
    found = [np.eye(3)]
    for turn in turns:  # the likeliest first, so that each symmetry is found by its best likeness
        is_new = np.einsum("nij,ij->n", found, turn).max() < 1 + 2 * np.cos(SAME_TURN)
        if is_new and heights(few @ turn.T).max() <= MISFIT:
            found.append(turn)
    return sorted(found, key=lambda turn: -round(turn.trace(), 3))


def _least(errors: Floats, most: int) -> np.ndarray:
    near = np.flatnonzero(errors <= MISFIT)
    return near[errors[near].argsort(kind="stable")[:most]]


def _frames(a: Floats, b: Floats) -> Floats:
    x, z = _unit(a), _unit(np.cross(a, b))
    return np.stack((x, np.cross(z, x), z), axis=-1)


def _keeps_balance(turn: Floats, shape: Shape, centre: Floats, radius: float) -> bool:
    # The turned inertia, measured against the shape's own:  I^-½ (S I Sᵀ) I^-½ = 1
    arm, measure = shape.center_of_mass - centre, shape.principal_axes / np.sqrt(shape.principal_moments)
    change = measure.T @ turn @ shape.inertia @ turn.T @ measure - np.eye(3)
    return bool(max(np.linalg.norm(turn @ arm - arm) / radius, np.linalg.norm(change, 2)) <= IMBALANCE)


def _fits(points: Floats, turn: Floats, distances: Distances) -> bool:
    """Whether the turned points stay on the surface. Most come down on one of their own, which is quick to see."""
    turned, points = points @ turn.T, points[(points @ SLANT).argsort()]
    places = (points @ SLANT).searchsorted(turned @ SLANT)[:, None] + np.arange(-2, 2)
    gaps = np.linalg.norm(points.take(places, axis=0, mode="clip") - turned[:, None], axis=2).min(axis=1)
    return _all_within(turned[gaps > SAME_POINT], distances, MISFIT)


def _all_within(points: Floats, distances: Distances, limit: float) -> bool:
    """A few at a time and from all over, so that a misfit is soon found."""
    stride = -(-len(points) // FEW)
    return all(distances(points[begin::stride]).max() <= limit for begin in range(stride))


def _keeping_hollows(turns: list[Floats], points: Floats, faces: Floats) -> list[Floats]:
    """`faces` are triangles, (n, 3 corners, 3)."""
    edges = np.roll(faces, -1, axis=1) - faces
    normals = np.cross(edges[:, 0], edges[:, 1])
    areas = np.linalg.norm(normals, axis=1)
    faces, edges, normals, areas = (each[areas > 0] for each in (faces, edges, normals, areas))
    normals, middles = normals / areas[:, None], faces.mean(axis=1)
    reaches = np.linalg.norm(faces - middles[:, None], axis=2).max(axis=1) + WARP

    def distance(point: Floats) -> float:
        near = np.flatnonzero(((middles - point) ** 2).sum(axis=1) <= reaches**2)
        arms, sides, up = point - faces[near], edges[near], normals[near]
        shares = np.clip((arms * sides).sum(axis=2) / (sides * sides).sum(axis=2), 0, 1)
        to_edges = np.linalg.norm(arms - shares[..., None] * sides, axis=2).min(axis=1)
        is_over = (np.einsum("nkj,nj->nk", np.cross(sides, arms), up) >= 0).all(axis=1)
        return float(np.where(is_over, abs((arms[:, 0] * up).sum(axis=1)), to_edges).min(initial=np.inf))

    def distances(some: Floats) -> Floats:
        return np.array([distance(point) for point in some])

    largest = middles[areas.argsort()[-FEW:]]
    kept = turns[:1]
    for turn in turns[1:]:
        # The product of two symmetries is one, which spares most of the measuring.
        is_product = np.einsum("ij,aik,bkj->ab", turn, kept, kept, optimize=True).max() > 1 + 2 * np.cos(SAME_TURN)
        if is_product or (_fits(points, turn, distances) and _all_within(largest @ turn.T, distances, WARP)):
            kept.append(turn)
    return kept
