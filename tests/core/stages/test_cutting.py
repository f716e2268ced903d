"""The stages of cutting a solid into convex pieces, against manifold3d and brute force."""

import geometry_meshes as meshes
import numpy as np
import pytest
from manifold3d import Manifold, Mesh64

from rigid_addon.core.geometry.allowance import Allowance
from rigid_addon.core.geometry.box_tree import box_tree
from rigid_addon.core.geometry.collider import Triangles
from rigid_addon.core.geometry.cover import Gauge
from rigid_addon.core.geometry.cutting import cut
from rigid_addon.core.geometry.piece import Piece, separated

SOLIDS = meshes.torus(1, 0.4), meshes.cup(1, 1, 0.25, 8), meshes.tube(0.5, 1, 1, 4)


def whole_and_manifold(vertices, triangles):
    piece = Piece(vertices, triangles.astype(np.int32), np.ones(len(triangles)))
    return piece, Manifold(Mesh64(vertices, triangles.astype(np.uint64)))


def volume_of(piece):
    starts, ends, caps = piece.rims.T
    a, b, normals = piece.vertices[starts], piece.vertices[ends], piece.cap_normals[caps]
    under_caps = (normals * a).sum(axis=1) @ (normals * np.cross(a, b)).sum(axis=1)
    return (np.linalg.det(piece.vertices[piece.triangles]).sum() + under_caps) / 6


@pytest.mark.parametrize("seed", range(12))
def test_pieces_have_the_volume_that_is_behind_their_planes(seed):
    rng = np.random.default_rng(seed)
    piece, solid = whole_and_manifold(*SOLIDS[seed % 3])
    for _ in range(5):
        # Through a vertex, and often along an axis, so that whole edges and faces lie in the plane
        normal = np.eye(3)[rng.integers(3)] if rng.random() < 0.5 else meshes.random_rotation(rng)[0]
        offset = normal @ piece.vertices[rng.integers(len(piece.vertices))]
        sides = [side for side in solid.split_by_plane(normal, offset) if side.volume() > 1e-9]
        halves = [half for half in cut(piece, np.append(normal, offset), 1e-9) if volume_of(half) > 1e-9]
        assert [volume_of(half) for half in halves] == pytest.approx([side.volume() for side in sides])
        piece, solid = max(zip(halves, sides), key=lambda pair: pair[1].volume())
        assert sum(map(volume_of, separated(piece, 1e-9))) == pytest.approx(solid.volume())


@pytest.mark.parametrize("mesh", SOLIDS)
def test_probes_are_snug_just_where_they_are_inside(mesh):
    whole, solid = whole_and_manifold(*mesh)
    order, boxes = box_tree(Triangles(whole.vertices, whole.triangles))
    gauge = Gauge(whole._replace(triangles=whole.triangles[order]), boxes, 1e-9, 1e-9, Allowance(1))
    probes = np.random.default_rng(0).uniform(-1.4, 1.4, (600, 3))
    probes[:200, 1] = probes[:20, 0] = 0  # their rays pass through edges and vertices
    inside = np.array(solid.winding_number(probes)) > 0
    assert [gauge.are_snug(probe[None]) for probe in probes] == inside.tolist()
