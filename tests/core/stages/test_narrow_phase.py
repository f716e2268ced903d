"""Gaps, normals and contact points, against distances that are known or sampled."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from core_scenes import Z, ball, box, capsule, cube, cylinder, matrix, pebble, turn
from manifold3d import Manifold, Mesh64
from smooth_scenes import globe, smooth
from stage_tools import Stages, greatest, unit

from rigid_addon import solids
from rigid_addon.core import Body, Shape
from rigid_addon.core.pipeline.step import look_around
from rigid_addon.core.state.constants import PRECISION

SHAPES = {
    "box": box(0.3, 0.2, 0.1),
    "pebble": pebble(np.random.default_rng(0), 0.4),
    "prism": cylinder(0.15, 0.2, 11),
    "egg": smooth(globe((0.2, 0.15, 0.1), 16), smooth=False),  # enough vertices to be climbed
    "ball": ball(0.15),
    "capsule": capsule(0.08, 0.1),
    "cylinder": cylinder(0.12, 0.25),
}
KINDS = list(itertools.combinations_with_replacement(SHAPES, 2))


def facing_couples(random, kinds, gap, count):
    """Bodies in twos, whose farthest points along a random direction face each other across a gap."""
    bodies = [Body(SHAPES[kinds[index % 2]], (3 * index, 0, 0), random.normal(size=4)) for index in range(2 * count)]
    apart, normals = Stages(*bodies), unit(random.normal(size=(count, 3)))
    for a, normal in zip(range(0, 2 * count, 2), normals):
        shift = apart.support(a, normal) + gap * normal - apart.support(a + 1, -normal)
        bodies[a + 1] = replace(bodies[a + 1], position=bodies[a + 1].position + shift)
    return Stages(*bodies), normals


@pytest.mark.parametrize("kinds", KINDS, ids="-".join)
def test_bodies_that_are_apart_have_their_true_gap_and_normal(kinds):
    stages, normals = facing_couples(np.random.default_rng(1), kinds, 5e-4, 30)
    contacts = stages.contacts()
    assert len(contacts) == len(normals)
    for (a, b), (pair, (manifold,)) in contacts.items():
        assert pair["gap"] == pytest.approx(5e-4, abs=1e-7)
        # Between two corners, a normal that is θ out loses only gap × θ² / 2.
        angle = np.sqrt(2 * PRECISION * pair["size"] / 5e-4)
        assert manifold["normal"] == pytest.approx(normals[a // 2] * (b - a), abs=angle)
        assert manifold["points"]["gap"][: manifold["count"]].min() == pytest.approx(5e-4, abs=1e-4)


@pytest.mark.parametrize("kinds", KINDS, ids="-".join)
def test_an_overlap_is_as_deep_as_its_normal_says_and_its_points_lie_on_both_surfaces(kinds):
    random = np.random.default_rng(2)
    stages, _ = facing_couples(random, kinds, -2e-3, 4)
    for (a, b), (pair, (manifold,)) in stages.contacts().items():
        normal = manifold["normal"]
        assert pair["gap"] > -2e-3 - 1e-7, "it is no worse a way out than the way in"
        assert -stages.reach(b, -normal) - stages.reach(a, normal) == pytest.approx(pair["gap"], abs=1e-5)
        for point in manifold["points"][: manifold["count"]]:
            for body, own in (a, point["on_a"]), (b, point["on_b"]):
                place = stages.to_world(body, own)
                outside = greatest(lambda d, body=body, place=place: d @ place - stages.reach(body, d), random)
                assert outside < 2e-4


@pytest.mark.parametrize("solid", [solids.ring(0.2, 0.06), solids.cup(0.15, 0.2, 0.03)], ids=["ring", "cup"])
def test_a_wrapper_never_stands_in_for_a_hollow(solid):
    """Balls all round it, and within its hull, touch it or lie further off than contacts are kept."""
    random, shape, radius = np.random.default_rng(4), Shape.from_mesh(solid.vertices, solid.triangles), 0.03
    mesh = Manifold(Mesh64(solid.vertices, solid.triangles.astype(np.uint64)))
    hull = mesh.hull().to_mesh64()
    corners = hull.vert_properties[hull.tri_verts]
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    sizes, kinds = np.linalg.norm(areas, axis=1), set()
    for face in random.choice(len(areas), 40, p=sizes / sizes.sum()):
        place = corners[face].mean(axis=0) + radius * unit(areas[face])
        true_gap = mesh.min_gap(Manifold.cube((1e-9,) * 3).translate(place), 1.0) - radius
        contacts = Stages(Body(shape), Body(ball(radius), place)).contacts().values()
        found = min((points["gap"][0] for _, manifolds in contacts for points in manifolds["points"]), default=1.0)
        assert found > true_gap - 0.0026, "pieces stand off by at most 0.5% of the size"
        assert found < 1e-4 or true_gap > 1e-5
        kinds.add(true_gap > 0.005)
    assert kinds == {True, False}


@pytest.mark.parametrize("degrees", [0, 10, 45])
def test_a_face_that_lies_on_another_has_the_area_that_they_share(degrees):
    """Two equal squares, turned about their common centre, share an octagon."""
    stages = Stages(Body(cube(0.2)), Body(cube(0.2), 0.2 * Z, turn(Z, degrees)))
    ((a, _), (_, (manifold,))), angle = *stages.contacts().items(), np.radians(degrees)
    assert manifold["area"] == pytest.approx(0.04 * 2 / (1 + np.sin(angle) + np.cos(angle)), rel=1e-6)
    assert manifold["count"] == 4
    points = stages.to_world(a, manifold["points"]["on_a"])
    assert points[:, 2] == pytest.approx(0.1)
    for axes in np.eye(3), matrix(turn(Z, degrees)):
        assert abs(points @ axes)[:, :2].max(axis=1) == pytest.approx(0.1), "each is a corner of the octagon"


def test_bodies_that_were_to_pass_each_other_get_a_contact_once_they_are_knocked_together():
    random, gap, seconds = np.random.default_rng(3), 4e-3, 0.01
    stages, normals = facing_couples(random, ("pebble", "box"), gap, 60)
    states, masses = stages.engine.states, stages.engine.bodies["mass"][1::2, None]
    stages.table("workspaces")["plan"]["horizon"] = stages.scene["step"] = seconds

    def manifold_counts(travels, stray):
        states["momentum"][1::2], states["stray_speed"] = masses * travels / seconds, stray / seconds
        stages.table("workspaces")["island"]["pairs"]["length"], stages.engine.bodies["is_wet"] = 0, True
        stages.run(look_around)
        return [len(manifolds) for _, manifolds in stages.contacts().values()]

    sideways = unit(np.cross(normals, random.normal(size=normals.shape)))
    assert 0 in manifold_counts(0.6 * sideways - 3 * gap * normals, stray=0.02)
    assert manifold_counts(-2 * gap * normals, stray=0) == [1] * len(normals)
