"""Rooms. A passive convex mesh is a solid, unless an active body starts inside it: then it must be hollow."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from ..geometry.collider import Triangles
from ..inputs.checks import Flags, Floats
from ..math import quaternions
from ..pipeline.engine import BodyTables
from .roster import Roster

SUNK = 0.1  # a body is still inside if it pokes through a wall by this share of its centre's distance from it
ROUNDING = 1e-6  # of the room's size


def find_rooms(roster: Roster, tables: BodyTables) -> Flags:
    """The bodies of a crowd can be guests, but not rooms."""
    rooms = np.zeros(len(roster), bool)
    positions, rotations, groups = tables.states["position"].copy(), tables.states["rotation"], tables.bodies["groups"]
    active = np.flatnonzero(tables.bodies["mass"] > 0)
    active = active[positions[active, 0].argsort()]
    along_x = positions[active, 0]

    def seen_from(room: int, points: Floats) -> Floats:
        return quaternions.rotate(quaternions.inverse(rotations[room]), points - positions[room])

    def corners(room: int, guest: int) -> Floats:
        vertices = roster.vertices_of(guest, 0)[np.unique(roster.shape_of(guest).triangles)]
        return seen_from(room, positions[guest] + quaternions.rotate(rotations[guest], vertices))

    for index, body in enumerate(roster.singles):
        if not body.passive or body.deformation or body.shape.kind == "MESH":
            continue
        walls = body.shape.surface()
        low, high = walls.vertices.min(axis=0), walls.vertices.max(axis=0)
        reach = np.linalg.norm(np.maximum(-low, high))
        near = active[slice(*along_x.searchsorted(positions[index, 0] + (-reach, reach)))]
        near = near[
            (np.abs(positions[near] - positions[index]) < reach).all(axis=1) & (groups[near] & groups[index] > 0)
        ]
        if len(near):
            centers = seen_from(index, positions[near])
            boxed = np.flatnonzero(((low < centers) & (centers < high)).all(axis=1))
            guests = ((centers[i], partial(corners, index, near[i])) for i in boxed)
            rooms[index] = len(boxed) > 0 and _holds_any(walls, guests)
    return rooms


def _holds_any(walls: Triangles, guests: Iterable[tuple[Floats, Callable[[], Floats]]]) -> bool:
    """Whether any guest, given by its centre and its vertices, is behind the plane of every triangle."""
    a, b, c = walls.vertices[walls.triangles.T]
    normals = np.cross(b - a, c - a)
    # The origin is the centre of mass, which is inside, so the normals are turned away from it.
    normals *= np.sign(np.einsum("ij,ij->i", normals, a))[:, None]
    lengths = np.linalg.norm(normals, axis=1)
    normals = normals[lengths > 0] / lengths[lengths > 0, None]
    offsets = np.einsum("ij,ij->i", normals, a[lengths > 0])
    for center, corners in guests:
        depths = offsets - normals @ center
        if len(depths) and depths.min() > ROUNDING * offsets.max():
            vertices = corners()
            close = depths < np.linalg.norm(vertices - center, axis=1).max()
            limits = offsets + SUNK * depths
            if all((vertices @ normal).max() <= limit for normal, limit in zip(normals[close], limits[close])):
                return True
    return False
