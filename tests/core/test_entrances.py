"""Bodies that appear, and bodies that are poured."""

import numpy as np
import pytest
from core_scenes import G, X, Z, ball, box, cube, floor, matrix, pen, run, sheet_mesh, world_of

from rigid_addon.core import Body, Crowd, Joint, Keyed, Pour, Track


def test_a_body_is_absent_until_it_appears_and_then_flies_with_its_start_velocity():
    late = Body(cube(0.2), (0, 0, 0), appears=True, release_frame=12, linear_velocity=X)
    motion = run(1, Body(ball(0.1), (0, 0, 0.5)), late)
    assert motion.positions[:, 0, 2] == pytest.approx(0.5 - G * motion.times**2 / 2)
    assert motion.present[:, 1].tolist() == [False] * 12 + [True] * 13
    assert motion.positions[[12, 24], 1] == pytest.approx(np.array([(0, 0, 0), (0.5, 0, -G / 8)]))
    assert motion.energy[:12] == pytest.approx(motion.energy[0])


def test_an_obstacle_that_appears_stops_only_what_comes_later():
    shelf = Body(box(3, 1, 0.1), (0, 0, -0.05), passive=True, appears=True, release_frame=12)
    motion = run(1.5, shelf, Crowd(cube(0.2), [(-1, 0, 0.3), (1, 0, 3)]))
    assert motion.positions[-1, 1, 2] < -5
    assert motion.positions[-1, 2, 2] == pytest.approx(0.1, abs=1e-3)


def test_a_body_that_appears_after_all_has_gone_to_sleep_still_comes():
    late = Crowd(cube(0.2), [(0, 0, 0.1), (0, 0, 1)], appears=True, release_frame=(0, 48))
    assert run(3, floor(), late).positions[-1, 2, 2] == pytest.approx(0.3, abs=1e-3)


def test_a_joint_waits_for_its_absent_body():
    hook, weight = Body(cube(0.1), passive=True, appears=True, release_frame=6), Body(cube(0.1), (0, 0, -0.5))
    motion = run(1, hook, weight, Joint("SPRING", weight, hook, stiffness=100, damping=20))
    assert motion.positions[6, 1, 2] == pytest.approx(-0.5 - G / 32)
    assert motion.positions[-1, 1, 2] == pytest.approx(-0.5 - G / 100, abs=0.01)
    assert len(motion.broken_joints) == 0


def births(motion, first):
    """The frames, and the positions then."""
    return motion.lifetimes[first:, 0], motion.positions[0, first:]


def test_a_pour_comes_out_of_its_surface_at_an_even_rate_in_random_turns_and_sizes():
    shapes = [cube(0.02), ball(0.01)]
    pour = Pour(shapes, 300, *sheet_mesh(1, 2), 6, 36, position=2 * Z, size_spread=0.3, linear_velocity=-Z, density=500)
    motion = run(2, pour)
    _, places = births(motion, 0)
    assert abs(motion.present.sum(axis=1) - np.interp(range(49), (6, 36), (0, 300))).max() < 8
    assert places[:, 2] == pytest.approx(1.99, abs=0.0101) and 0.45 < abs(places[:, :2]).max() <= 0.5
    assert abs(places[:, :2].mean(axis=0)).max() < 0.06
    assert abs(matrix(motion.rotations[0]).mean(axis=0)).max() < 0.12
    fallen = 2 - pour.due_frames / 24
    misses = abs(motion.positions[-1, :, 2] - (2 - fallen - G * fallen**2 / 2))
    assert np.median(misses) < 1e-6, "each has fallen since its own moment, and not since a step began"
    sizes = np.cbrt(motion.masses / 500 / np.array([shape.volume for shape in shapes])[pour.rows["shape"]])
    assert (sizes.min(), sizes.max(), pour.rows["shape"].mean()) == pytest.approx((0.7, 1.3, 0.5), abs=0.02)


def test_none_is_born_inside_another_and_those_with_no_room_never_come_out():
    pour = Pour(ball(0.05), 200, *sheet_mesh(0.4, 1), 0, 6, position=0.25 * Z, size_spread=0.2)
    motion = run(3, *pen(0.2, 1), pour, fps=60)
    radii, frames = 0.05 * pour.rows["scale"], motion.lifetimes[5:, 0]
    born = np.flatnonzero(np.isfinite(frames))
    assert 25 < len(born) < 80
    for body in born:
        frame = int(frames[body])
        others, places = np.setdiff1d(np.flatnonzero(frames <= frame), body), motion.positions[frame, 5:]
        assert (np.linalg.norm(places[others] - places[body], axis=1) >= radii[others] + radii[body] - 1e-9).all()
        assert abs(places[body, :2]).max() <= 0.2 - radii[body] + 1e-9


def test_a_pour_follows_its_emitter():
    track = Track([0, 24], [(0, 0, 0), (12, 0, 0)], [(1, 0, 0, 0)] * 2)
    vertices, triangles = sheet_mesh(0.1, 1)
    rising = Keyed([0, 24], [vertices, vertices + 6 * Z])
    frames, places = births(
        run(1.2, Pour(cube(0.01), 20, vertices, triangles, 0, 24, track=track, deformation=rising)), 0
    )
    assert places == pytest.approx(np.outer(frames, (0.5, 0, 0.25)), abs=0.05)


def test_the_seed_decides_the_pour():
    def poured(seed):
        return run(0.5, floor(), Pour(cube(0.05), 80, *sheet_mesh(0.3, 1), 0, 6, position=0.2 * Z, seed=seed)).positions

    assert np.array_equal(poured(1), poured(1)) and not np.allclose(poured(1), poured(2))


def test_settling_waits_for_a_pour_and_names_those_that_stayed_in():
    block = Body(cube(1), (5, 0, 0.5), passive=True)
    free, blocked = (Pour(cube(0.1), 3, *sheet_mesh(0.5, 1), 24, 48, position=(x, 0, 1)) for x in (0, 5))
    settled = world_of(floor(), block, free, blocked).settle(5)
    assert settled.absent.tolist() == [5, 6, 7] and len(settled.unsettled) == 0
    assert settled.positions[2:5, 2].max() < 0.2


@pytest.mark.parametrize(
    ("argument", "value"), [("count", 0), ("frame_end", -1), ("size_spread", 1), ("passive", True)]
)
def test_a_bad_argument_of_a_pour_is_named(argument, value):
    vertices, triangles = sheet_mesh(1, 1)
    with pytest.raises(ValueError, match=f"Pour: {argument} "):
        Pour(**{"shapes": cube(1), "count": 5, "vertices": vertices, "triangles": triangles} | {argument: value})
