"""Colliders as lines, for drawing."""

import numpy as np

from .collider import Collider, Cylinder, Floats, Hull, Hulls, Indices, Sphere, Triangles
from .topology import HalfEdges

SEGMENTS = 48  # in a circle

Lines = tuple[Floats, Indices]  # points, and the pairs of them that are joined


def outline(collider: Collider) -> Lines:
    if isinstance(collider, Triangles):
        half = HalfEdges.of(collider.triangles)
        once = half.edges == np.arange(len(half.edges))
        return collider.vertices, np.stack([half.starts[once], half.ends[once]], axis=1)
    if isinstance(collider, Hulls):
        return _together([_hull_edges(hull) for hull in collider.hulls])
    radius, half_height = collider.radius, 0.0 if isinstance(collider, Sphere) else collider.half_height
    angles = np.linspace(0, 2 * np.pi, SEGMENTS + 1)
    cosines, sines = radius * np.cos(angles), radius * np.sin(angles)
    loops = [np.stack([cosines, sines, np.full_like(angles, z)], axis=1) for z in {-half_height, half_height}]
    top = SEGMENTS // 2 + 1
    across, up = cosines[:top], sines[:top] * (not isinstance(collider, Cylinder)) + half_height
    profile = np.stack([np.append(across, -across), np.zeros(2 * top), np.append(up, -up)], axis=1)
    return _together([_loop(points) for points in (*loops, profile, profile[:, [1, 0, 2]])])


def _hull_edges(hull: Hull) -> Lines:
    following = np.arange(1, len(hull.face_vertices) + 1)
    following[hull.face_starts[1:] - 1] = hull.face_starts[:-1]
    edges = np.stack([hull.face_vertices, hull.face_vertices[following]], axis=1)
    return hull.vertices, edges[edges[:, 0] < edges[:, 1]]


def _loop(points: Floats) -> Lines:
    numbers = np.arange(len(points), dtype=np.int32)
    return points, np.stack([numbers, np.roll(numbers, -1)], axis=1)


def _together(drawings: list[Lines]) -> Lines:
    firsts = np.cumsum([0, *(len(points) for points, _ in drawings)])
    edges = np.concatenate([edges + first for (_, edges), first in zip(drawings, firsts)])
    return np.concatenate([points for points, _ in drawings]), edges.astype(np.int32)
