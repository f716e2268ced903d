"""Rays against the meshes as they are drawn."""

from typing import NamedTuple

import numpy as np

from ..inputs.checks import Floats
from ..math import quaternions
from ..pipeline.engine import Table
from .driver import Driver

EDGE = 1e-9  # of a triangle: a ray along a shared edge must not slip between the two


class Hit(NamedTuple):
    body: int
    point: Floats  # m, in the world
    normal: Floats  # on the side that the ray came from
    distance: float  # m


def first_hit(driver: Driver, table: Table, frame: float, origin: Floats, direction: Floats) -> Hit | None:
    """With the bodies posed as the table has them at this frame. `direction` is a unit vector."""
    offsets = table["position"] - origin
    # A round collider only comes within a few percent of its mesh, and a deforming mesh may be anywhere.
    radii, roster = 1.1 * driver.engine.bodies["radius"], driver.roster
    radii[roster.deforming()], radii[~driver.present(frame)] = np.inf, -1.0
    radii[roster.rows["passive"] & (roster.rows["groups"] == 0)] = -1.0  # it can only be there to carry a joint
    along = offsets @ direction
    near = np.flatnonzero((np.linalg.norm(np.cross(offsets, direction), axis=1) <= radii) & (along >= -radii))
    best = None
    for index in near[(along - radii)[near].argsort()].tolist():
        if best and along[index] - radii[index] > best.distance:
            break
        rotation = table["rotation"][index]
        start, heading = quaternions.rotate(quaternions.inverse(rotation), np.array([-offsets[index], direction]))
        distance, normal = _meet(start, heading, roster.vertices_of(index, frame)[roster.shape_of(index).triangles.T])
        if distance < (best.distance if best else np.inf):
            best = Hit(index, origin + distance * direction, quaternions.rotate(rotation, normal), distance)
    return best


def _meet(origin: Floats, direction: Floats, corners: Floats) -> tuple[float, Floats]:
    """The distance to the nearest of some triangles, which is infinite for a miss, and its normal."""
    # origin + t direction = a + u (b − a) + v (c − a), by Cramer's rule
    a, b, c = corners
    normals, swept = np.cross(b - a, c - a), np.cross(origin - a, direction)
    facing = -normals @ direction
    with np.errstate(divide="ignore", invalid="ignore"):
        t, u, v = (
            np.einsum("ij,ij->i", *pair) / facing for pair in ((origin - a, normals), (c - a, swept), (a - b, swept))
        )
        t[~((t >= 0) & (u >= -EDGE) & (v >= -EDGE) & (u + v <= 1 + EDGE))] = np.inf
        nearest = t.argmin()
        return float(t[nearest]), np.sign(facing[nearest]) * normals[nearest] / np.linalg.norm(normals[nearest])
