"""Meshes for the geometry tests, and slow but plain checks of colliders. A mesh is (vertices, triangles)."""

from itertools import product

import numpy as np
from manifold3d import Manifold


def from_manifold(solid):
    mesh = solid.to_mesh64()
    return np.array(mesh.vert_properties[:, :3]), np.array(mesh.tri_verts, int)


def box(sides=(1, 1, 1), centre=(0, 0, 0), cells=1):
    return from_manifold(Manifold.cube(sides, True).translate(centre).refine(cells))


def hull_of(points):
    return from_manifold(Manifold.hull_points(np.asarray(points, float)))


def lathe(profile, segments, closed=True):
    """A (radius, z) outline, anticlockwise, turned about z."""
    angles, count = np.arange(segments) * 2 * np.pi / segments, len(profile)
    vertices = np.array([(r * np.cos(a), r * np.sin(a), z) for a in angles for r, z in profile])
    triangles = []
    for i, j in product(range(segments), range(count if closed else count - 1)):
        a, b, c, d = ((i + di) % segments * count + (j + dj) % count for di, dj in ((0, 0), (1, 0), (1, 1), (0, 1)))
        triangles += [(a, b, c), (a, c, d)]
    vertices, welded = np.unique(vertices.round(12) + 0.0, axis=0, return_inverse=True)
    return vertices, np.array([t for t in welded.reshape(-1)[np.array(triangles)] if len(set(t)) == 3])


def arc(radius, start, end, steps, z=0.0):
    """Part of a profile, by latitude in degrees."""
    return [(radius * np.cos(a), z + radius * np.sin(a)) for a in np.radians(np.linspace(start, end, steps + 1))]


def ball(radius=1.0, segments=32):
    return lathe(arc(radius, -90, 90, segments // 2), segments)


def prism(radius, height, sides):
    return lathe([(0, 0), (radius, 0), (radius, height), (0, height)], sides)


def tube(inner, outer, height, sides=16):
    return lathe([(inner, 0), (outer, 0), (outer, height), (inner, height)], sides)


def cup(radius, height, wall, sides=16):
    inner = radius - wall
    return lathe([(0, 0), (radius, 0), (radius, height), (inner, height), (inner, wall), (0, wall)], sides)


def torus(radius, thickness, segments=16, sides=8):
    return lathe([(radius + r, z) for r, z in arc(thickness, 0, 360, sides)[:-1]], segments)


def sheet(cells, height=lambda x, y: 0 * x):
    """z = height(x, y) over a square of side 2."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, cells + 1)] * 2, indexing="ij")
    a = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    b, c, d = a + cells + 1, a + cells + 2, a + 1
    return np.stack([x, y, height(x, y)], -1).reshape(-1, 3), np.vstack([np.c_[a, b, c], np.c_[a, c, d]])


def together(*meshes):
    firsts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes)])
    return np.vstack([v for v, _ in meshes]), np.vstack([t + first for (_, t), first in zip(meshes, firsts)])


def flipped(mesh):
    return mesh[0], mesh[1][:, ::-1]


def split_apart(mesh):
    """Every triangle has its own vertices, as in an STL file."""
    return mesh[0][mesh[1]].reshape(-1, 3), np.arange(mesh[1].size).reshape(-1, 3)


def random_rotation(rng):
    turn = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    return turn * np.linalg.det(turn)


def as_blender_keeps_it(mesh, rng, offset=1.0):
    """Turned, moved by some of its own sizes, and rounded to float32."""
    vertices = mesh[0] @ random_rotation(rng).T + offset * np.ptp(mesh[0]) * rng.uniform(-1, 1, 3)
    return vertices.astype(np.float32), mesh[1]


def faces_of(hull):
    return np.split(hull.face_vertices, hull.face_starts[1:-1])


def assert_is_polyhedron(hull, tolerance):
    """Closed, with flat convex faces that have the whole hull behind them."""
    edges = [edge for face in faces_of(hull) for edge in zip(face.tolist(), np.roll(face, -1).tolist())]
    assert sorted(set(edges)) == sorted((b, a) for a, b in edges)
    assert len(hull.vertices) - len(edges) // 2 + len(hull.normals) == 2
    np.testing.assert_allclose(np.linalg.norm(hull.normals, axis=1), 1)
    for face, normal in zip(faces_of(hull), hull.normals):
        heights, sides = hull.vertices @ normal, hull.vertices[np.roll(face, -1)] - hull.vertices[face]
        assert heights.max() - heights[face].min() < tolerance
        assert (np.cross(sides, np.roll(sides, -1, axis=0)) @ normal > -(tolerance**2)).all()


def height_above(shape, points):
    """For points in the mesh's axes, about how far each is outside the active collider. Negative inside."""
    points = (np.asarray(points, float) - shape.center_of_mass) @ shape.principal_axes
    hulls = shape.collider(True).hulls
    return np.min([(points @ h.normals.T - (h.vertices @ h.normals.T).max(axis=0)).max(axis=1) for h in hulls], axis=0)


def assert_collides_as_drawn(shape, mesh, tolerance):
    """Points of the surface are in the collider, and points just above it are not. For a clean mesh."""
    corners = np.asarray(mesh[0], float)[mesh[1]]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    points = np.einsum("tk,tki->ti", np.random.default_rng(0).dirichlet([5, 5, 5], len(corners)), corners)
    assert height_above(shape, points).max() < tolerance / 2
    assert height_above(shape, points + tolerance * normals).min() > 0
