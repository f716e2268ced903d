"""A Simulation: stepping by hand, ray casts, and dragging a body by a point."""

import numpy as np
import pytest
from core_scenes import G, X, Y, Z, ball, box, capsule, cube, cylinder, floor, matrix, sheet, turn, world_of

from rigid_addon.core import Body, Joint, Keyed, Track


def wait(simulation, seconds):
    for _ in range(round(30 * seconds)):
        simulation.step(1 / 30)


def tumble(**settings):
    bouncer = Body(cube(0.1), (0.02, 0, 1), restitution=0.5)
    paddle = Body(cube(0.3), passive=True, track=Track([0, 40], [(-1, 0, 0.15), (0, 0, 0.15)], [turn(Z, 0)] * 2))
    return world_of(Body(box(0.1, 0.2, 0.3), 0.5 * Z, turn((1, 1, 0), 20)), bouncer, paddle, floor(), **settings)


@pytest.mark.parametrize(
    ("fps", "time_scale"), [(30, 1), (24, 1), (25, 1), (144, 1), (24, 0.3), (24, Keyed([0, 20], [2, 0.2]))]
)
def test_stepping_a_frame_at_a_time_matches_simulate_to_the_bit(fps, time_scale):
    world = tumble(time_scale=time_scale)
    motion, simulation = world.simulate(2 * fps + 1, fps), world.start(fps)
    for frame in range(1, 2 * fps + 1):
        simulation.step(1 / fps)
        assert simulation.time == motion.times[frame]
        for name in "positions", "rotations", "linear_velocities", "angular_velocities", "at_rest":
            assert np.array_equal(getattr(simulation, name), getattr(motion, name)[frame]), (name, frame)


def test_calls_of_any_length_leave_the_take_as_it_is():
    world = tumble()
    simulation = world.start()
    for seconds in np.diff([0, *np.sort(np.random.default_rng(0).uniform(0, 0.9, 70)), 1]):
        simulation.step(seconds)
    assert np.array_equal(simulation.positions, world.simulate(25).positions[-1])


def test_steps_of_any_length_add_up():
    simulation = world_of(Body(cube(0.1))).start()
    for seconds in 0.003, 0, 0.41, 0.087:
        simulation.step(seconds)
    assert simulation.frame == pytest.approx(12)
    assert simulation.positions[0] == pytest.approx(-G / 8 * Z)


@pytest.mark.parametrize(
    ("shape", "top"),
    [
        (box(0.4, 0.3, 0.6), 0.3),
        (ball(0.2), 0.2),
        (cylinder(0.1, 0.5), 0.25),
        (capsule(0.1, 0.3), 0.4),
        (sheet(1, 3), 0),
    ],
)
def test_a_ray_meets_the_nearest_surface(shape, top):
    rotation, centre = turn((1, 2, 0), 50), np.array([1.0, 2, 3])
    up = matrix(rotation) @ Z
    simulation = world_of(Body(cube(1), centre - 3 * up), Body(shape, centre, rotation, passive=True)).start()
    hit = simulation.ray_cast(centre + 2 * up, -7 * up)
    assert (hit.body, hit.distance) == (1, pytest.approx(2 - top))
    assert hit.point == pytest.approx(centre + top * up)
    assert hit.normal == pytest.approx(up, abs=0.1)  # a facet of the mesh
    assert simulation.ray_cast(centre + 2 * up, up) is None


@pytest.mark.parametrize("mass", [0.001, 5000])
def test_a_dragged_body_hangs_from_the_point_where_it_is_held(mass):
    simulation = world_of(Body(cube(0.2), 0.1 * Z, mass=mass), floor()).start()
    wait(simulation, 2)
    simulation.grab(0, (0.1, 0.1, 0.2))
    simulation.drag((1, 0, 1))
    wait(simulation, 5)
    held = simulation.positions[0] + matrix(simulation.rotations[0]) @ (0.1, 0.1, 0.1)
    assert held == pytest.approx((1, 0, 1), abs=0.02)
    assert simulation.positions[0] == pytest.approx(held - 0.1 * np.sqrt(3) * Z, abs=0.02)


def test_a_drag_cannot_pull_a_body_through_a_wall():
    simulation = world_of(Body(cube(0.2)), Body(box(0.01, 9, 9), X, passive=True), gravity=0).start()
    simulation.grab(0, (0, 0, 0))
    simulation.drag(20 * X)
    wait(simulation, 2)
    assert simulation.positions[0] == pytest.approx(0.895 * X, abs=2e-3)


@pytest.mark.parametrize(("rate", "ticks"), [(30, 30), (24, 23), (24, 24), (25, 26), (60, 60)])
def test_a_body_let_go_on_the_move_is_thrown(rate, ticks):
    simulation = world_of(Body(cube(0.2)), gravity=0).start()
    simulation.grab(0, (0, 0, 0))
    for tick in range(1, ticks + 1):
        simulation.drag(3 * tick / rate * Y)
        simulation.step(1 / rate)
    simulation.release()
    wait(simulation, 1)
    assert simulation.linear_velocities[0] == pytest.approx(3 * Y, abs=0.08)  # the hand moves in jumps, a step apart


def test_a_hinged_door_is_pulled_open_and_stays_on_its_hinge_when_let_go():
    door = Body(box(1, 0.04, 2), 0.5 * X, angular_damping=1)
    simulation = world_of(door, Joint("HINGE", 0)).start()
    simulation.grab(0, X)
    simulation.drag(Y)
    wait(simulation, 2)
    simulation.release()
    wait(simulation, 1)
    assert simulation.positions[0] == pytest.approx(0.5 * Y, abs=5e-3)


def test_only_an_active_body_can_be_held_and_only_a_held_one_dragged():
    simulation = world_of(Body(cube(0.2), Z), floor(name="Ground")).start()
    with pytest.raises(ValueError, match='"Ground"'):
        simulation.grab(1, (0, 0, 0))
    with pytest.raises(ValueError, match="body"):
        simulation.grab(2, (0, 0, 0))
    with pytest.raises(ValueError, match="grab"):
        simulation.drag(Z)
