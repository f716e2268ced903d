"""Patterns and cutting, without the engine."""

from itertools import combinations

import geometry_meshes as meshes
import numpy as np
import pytest
from fracture_scenes import solid_of, volume

from rigid_addon.core import Fracture, Shape
from rigid_addon.core.breaking.breakable import Breakable, children_of
from rigid_addon.core.breaking.fragment import CRACK, FRESH, LID
from rigid_addon.core.breaking.whole import whole_of

X, Y, Z = np.eye(3)
CUP = meshes.cup(0.5, 1, 0.05)


def cracked_box():
    """One triangle is split at the middle of a side, and its neighbour is not."""
    vertices, triangles = meshes.box()
    a, b, c = triangles[0]
    return np.vstack([vertices, (vertices[a] + vertices[b]) / 2]), np.vstack([triangles[1:], (a, 8, c), (8, b, c)])


MESHES = {
    "box": meshes.box((1, 0.7, 0.5)),
    "pane": meshes.box((1, 0.01, 0.8), cells=3),
    "ball": meshes.ball(0.5, 16),
    "cup": CUP,
    "soup": meshes.flipped(meshes.split_apart(CUP)),
    "holed": (meshes.ball(0.5, 16)[0], meshes.ball(0.5, 16)[1][3:]),
    "cracked": cracked_box(),
    "overlapping": meshes.together(meshes.box(cells=2), meshes.box(centre=(0.5, 0, 0.2), cells=2)),
    "letters": meshes.together(meshes.torus(0.3, 0.1), meshes.box((0.2, 0.7, 0.2), (0.7, 0, 0))),
    "hollow": meshes.together(meshes.box(), meshes.flipped(meshes.box((0.6, 0.6, 0.6)))),
}


def finished(work):
    try:
        while True:
            next(work)
    except StopIteration as end:
        return end.value


def struck(mesh, pattern, site, heading, pieces=100, energy=1e12, seed=0):
    fracture = Fracture(pattern, pieces, seed=seed)
    solid, trim = whole_of(Shape.from_mesh(*mesh))
    whole = Breakable(fracture, solid, trim, pieces, None, X, 0, solid.mass.volume)
    return whole, finished(whole.struck(np.array(site, float), heading, energy, 100.0, np.empty((0, 3, 3))))


def doubled_areas(a, b, c):
    return np.linalg.norm(np.cross(b - a, c - a), axis=-1)


@pytest.mark.parametrize("pattern", ["STONE", "GLASS", "WOOD"])
@pytest.mark.parametrize("name", MESHES)
def test_pieces_add_up_to_the_mesh_and_lie_on_its_triangles(name, pattern):
    random = np.random.default_rng(list((name + pattern).encode()))
    vertices, triangles = meshes.as_blender_keeps_it(MESHES[name], random)
    site, heading = vertices[random.choice(triangles.ravel())], meshes.random_rotation(random)[0]
    whole, complete = struck((vertices, triangles), pattern, site, heading, 20)
    energy = complete.crack_area * whole.fracture.crack_energy
    partial = struck((vertices, triangles), pattern, site, heading, 20, energy)[1]
    assert not complete.remainders and partial.remainders
    assert partial.crack_area * whole.fracture.crack_energy <= energy
    for shattering in complete, partial:
        parts = shattering.loose + shattering.remainders
        assert sum(map(volume, parts)) == pytest.approx(whole.mesh.mass.volume, rel=1e-3)
        outer_area = sum(part.areas[part.sources != FRESH].sum() for part in parts)
        assert outer_area == pytest.approx(whole.mesh.areas.sum(), rel=2e-3)
        assert any((part.sources == LID).any() for part in parts) == (name == "holed")
        for part in parts:
            p = part.vertices[part.triangles[part.sources >= 0]]
            a, b, c = vertices[triangles[part.sources[part.sources >= 0]].T][:, :, None].astype(float)
            fans = doubled_areas(p, a, b) + doubled_areas(p, b, c) + doubled_areas(p, c, a)
            assert (fans - doubled_areas(a, b, c) < 1e-5).all()


@pytest.mark.parametrize("pattern", ["STONE", "GLASS", "WOOD"])
def test_no_piece_is_inside_another_and_a_remainder_has_no_film_or_inner_face(pattern):
    whole, shattering = struck(
        meshes.box((1, 0.1, 1)), pattern, (0, -0.05, 0), Y, 30, 0.6 * Fracture(pattern).crack_energy
    )
    children = [child.own for child in finished(children_of(whole, shattering, None))]
    solids = [solid_of(child.mesh) for child in children]
    assert max((a ^ b).volume() for a, b in combinations(solids, 2)) < 1e-12
    assert sum(child.quota for child in children) <= 30
    assert all(CRACK in child.mesh.sources and FRESH not in child.mesh.sources for child in children)
    # Every crack face of what remains has a loose piece just outside it.
    for remainder in shattering.remainders:
        corners = remainder.vertices[remainder.triangles[(remainder.sources == FRESH) & (remainder.areas > 1e-4)]]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        centres, step = corners.mean(axis=1), 2e-4 * normals / np.linalg.norm(normals, axis=1, keepdims=True)
        assert sum(np.array(solid_of(part).winding_number(centres + step)) for part in shattering.loose).all()
        assert np.all(solid_of(remainder).winding_number(centres - step))


@pytest.mark.parametrize("pattern", ["STONE", "GLASS", "WOOD"])
def test_a_few_cells_fill_any_box_wherever_it_is_struck(pattern):
    random = np.random.default_rng(7)
    for seed in range(40):
        sides, heading = 10 ** random.uniform(-2, 0, 3), meshes.random_rotation(random)[0]
        site = sides * random.uniform(-1, 1, 3).clip(-0.5, 0.5)
        shattering = struck(meshes.box(sides), pattern, site, heading, random.integers(2, 8), seed=seed)[1]
        assert sum(map(volume, shattering.loose + shattering.remainders)) == pytest.approx(sides.prod(), rel=1e-3)


@pytest.mark.parametrize("pieces", [2, 20, 1000])
def test_a_body_comes_to_as_many_pieces_as_were_asked_for(pieces):
    assert len(struck(meshes.box((3, 0.1, 2)), "STONE", (0, -0.05, 0), Y, pieces)[1].loose) == pieces


@pytest.mark.parametrize("pattern", ["STONE", "GLASS", "WOOD"])
@pytest.mark.parametrize("thickness", [0.01, 1.0])
def test_pieces_are_small_near_the_blow(pattern, thickness):
    site = (0.2, -thickness / 2, 0.1)
    parts = struck(meshes.box((1, thickness, 1)), pattern, site, Y)[1].loose
    volumes = [volume(part) for part in sorted(parts, key=lambda part: np.linalg.norm(part.mass.center - site))]
    assert np.mean(volumes[-20:]) > 2.5 * np.mean(volumes[:20])


def test_a_pane_has_radial_cracks_and_ring_cracks():
    cosines, areas = [], []
    for part in struck(meshes.box((1, 0.006, 1)), "GLASS", (0, -0.003, 0), Y)[1].loose:
        a, b, c = part.vertices[part.triangles[part.sources == FRESH].T] * 1.0
        normals, rays = np.cross(b - a, c - a), (a + b + c) * (1, 0, 1)
        cosines += list(abs((normals * rays).sum(axis=1)) / doubled_areas(a, b, c) / np.linalg.norm(rays, axis=1))
        areas += list(doubled_areas(a, b, c))
    radial, ring = (np.average(kind, weights=areas) for kind in (np.less(cosines, 1e-6), np.greater(cosines, 0.7)))
    assert radial > 0.5 and ring > 0.15 and radial + ring > 0.9


def test_wood_splinters_along_its_grain_glass_into_shards_and_stone_into_chunks():
    parts = {kind: struck(meshes.box(), kind, (0, -0.5, 0), Y)[1].loose for kind in ("WOOD", "GLASS", "STONE")}
    spans = {kind: np.array([np.ptp(p.vertices @ p.mass.axes, axis=0) for p in each]) for kind, each in parts.items()}
    slenderness = {kind: np.median(each[:, 0] / each[:, 2]) for kind, each in spans.items()}
    assert slenderness["STONE"] < 2.2 and min(slenderness["WOOD"], slenderness["GLASS"]) > 3
    assert np.median([abs(part.mass.axes[0, 0]) for part in parts["WOOD"]]) > 0.95


def test_the_seed_chooses_the_cracks():
    first, again, other = (
        [volume(part) for part in struck(meshes.box(), "STONE", (0, -0.5, 0), Y, 10, seed=seed)[1].loose]
        for seed in (1, 1, 2)
    )
    assert first == again != other
