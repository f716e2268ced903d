"""Bodies that break during a run."""

import pickle
from dataclasses import replace

import geometry_meshes as meshes
import numpy as np
import pytest
from core_scenes import X, Y, Z, ball, box, cube, floor, matrix, run, sheet, turn, world_of
from fracture_scenes import STEEL, crack_area, ground, in_world, left, pane, shot, standing, volume, wall, window_frame

from rigid_addon.core import Body, Crowd, Fracture, Joint, Keyed, Motion, Pour, Shape, Track
from rigid_addon.strengths import STRENGTHS

WALL_VOLUME = 0.6
FEW = Fracture("GLASS", 12)


def cup(**settings):
    return Shape.from_mesh(*meshes.cup(0.1, 0.25, 0.006), **settings)


@pytest.fixture(scope="module")
def holed():
    return world_of(wall(), shot(40, y=-3), ground()).simulate(13, impacts=True, subframes=True)


@pytest.mark.parametrize("density", [1000, 2500])
@pytest.mark.parametrize("surroundings", [[], window_frame()], ids=["in the air", "in a frame"])
def test_a_ball_goes_through_a_pane(density, surroundings):
    motion = run(0.25, pane(density=density), shot(10), *surroundings)
    assert 8 < motion.linear_velocities[-1, 1, 1] < 10 and len(left(motion)) > 30
    (remainder,) = standing(motion)
    assert (motion.positions[:, remainder.body] == (0, 0, 1)).all()


@pytest.mark.parametrize("seed", range(8))
def test_no_dagger_of_a_pane_is_left_to_stop_the_ball(seed):
    random = np.random.default_rng(seed)
    width, height = random.uniform(0.6, 2, 2)
    fracture = Fracture("GLASS", int(random.choice([10, 30, 100])), seed=seed)
    glass = Body(box(width, 0.006, height), (random.uniform(-0.15, 0.15), 0, 1), passive=True, fracture=fracture)
    assert run(0.2, glass, shot(10)).linear_velocities[-1, 1, 1] > 6


@pytest.mark.parametrize("density", [1000, 2500])
def test_a_fast_ball_holes_a_wall_and_a_slow_one_leaves_it_whole(density):
    motion = run(0.25, wall(density=density), shot(40), ground())
    assert 5 < motion.linear_velocities[-1, 1, 1] < 35
    assert 0.7 < sum(map(volume, standing(motion))) / WALL_VOLUME < 0.99
    assert len(run(0.5, wall(density=density), shot(0.1, y=-0.16), gravity=0).breaks) == 0


@pytest.mark.parametrize("shape", [cup(), cup(smooth=True), ball(0.15)], ids=["cup", "smooth cup", "ball"])
def test_dropped_glass_shatters_and_its_pieces_end_on_the_floor(shape):
    glass = Body(shape, (0, 0, 0.3), turn(X, 30), linear_velocity=(0, 0, -10), fracture=Fracture("GLASS", 30))
    motion = run(1.5, glass, ground())
    pieces = left(motion)
    assert 25 <= len(pieces) <= 36
    assert motion.masses[[piece.body for piece in pieces]].sum() == pytest.approx(motion.masses[0])
    assert min(in_world(motion, piece)[:, 2].min() for piece in pieces) > -1e-3
    assert np.diff(motion.energy).max() < 1e-3 * motion.energy[0]


@pytest.mark.parametrize("pattern", STRENGTHS)
@pytest.mark.parametrize("size", [0.05, 10.0])
def test_nothing_breaks_at_rest_or_on_settling(pattern, size):
    heights = size / 2 + 0.005, 1.5 * size + 0.01
    blocks = [Body(cube(size), (0, 0, z), density=2500, fracture=Fracture(pattern, 1000)) for z in heights]
    assert len(run(0.5, *blocks, ground()).breaks) == 0


@pytest.mark.parametrize(
    "shape, speed, rivals",
    [(box(1, 0.05, 0.8), 20, None), (cube(0.6), 15, None), (ball(0.2), 20, FEW)]
    + [(cup(), speed, None) for speed in (5.9, 6, 6.1)],  # its pieces break again while they are pressed on
)
def test_a_break_keeps_momentum_and_pays_for_its_cracks(shape, speed, rivals):
    spinning = {"linear_velocity": (0.3, 0, 0.1), "angular_velocity": (0.5, 0.3, -1)}
    target = Body(shape, (0, 0.4, 0), fracture=Fracture("STONE", 30), **spinning)
    motion = run(0.12, target, shot(speed, 0.03, 0.05, fracture=rivals), gravity=0, fps=200)
    momentum = np.linalg.norm(motion.momentum[0])
    assert len(motion.breaks) >= (2 if rivals else 1)
    assert abs(motion.momentum - motion.momentum[0]).max() < 1e-6 * momentum
    assert abs(motion.angular_momentum - motion.angular_momentum[0]).max() < 2e-3 * momentum
    assert motion.energy[0] - motion.energy[-1] >= motion.breaks["energy"].sum()
    own = [piece for piece in left(motion) if piece.root == 0]
    paid = motion.breaks["energy"][
        np.isin(motion.breaks["body"], [piece.parent for piece in motion.pieces if piece.root == 0])
    ]
    assert paid.sum() == pytest.approx(STRENGTHS["STONE"] * crack_area(own), rel=0.01)


def test_a_stronger_wall_loses_less():
    walls = [wall(Fracture("STONE", strength=strength)) for strength in (40, 400, 4000, 4e7)]
    kept = [sum(map(volume, standing(run(0.05, each, shot(40))))) or WALL_VOLUME for each in walls]
    assert kept == sorted(set(kept)) and kept[-1] == WALL_VOLUME


def test_pieces_take_over_from_their_parent_at_the_blow(holed):
    first = holed.breaks[0]
    assert first["body"] == 0 and first["time"] == pytest.approx(2.85 / 40, abs=4e-4)
    assert first["frame"] == holed.lifetimes[0, 1] == pytest.approx(24 * first["time"])
    assert first["point"] == pytest.approx((0, -0.05, 1 - 9.81 * first["time"] ** 2 / 2), abs=1e-3)
    assert [piece.body for piece in holed.pieces] == list(range(3, len(holed.masses)))
    children = [piece.body for piece in holed.pieces if piece.parent == 0]
    assert len(children) == first["pieces"] and (holed.lifetimes[children, 0] == first["frame"]).all()
    assert abs(holed.positions[:2, children] - (0, 0, 1)).max() < 1e-12
    assert abs(abs(holed.rotations[:2, children, 0]) - 1).max() < 1e-12
    assert sum(map(volume, left(holed))) == pytest.approx(WALL_VOLUME, rel=1e-3)
    assert holed.impacts[0]["time"] == first["time"] and holed.impacts[0]["impulse"] > 100


def test_a_file_keeps_the_pieces(holed, tmp_path):
    holed.save(tmp_path / "take.npz")
    loaded = Motion.load(tmp_path / "take.npz")
    assert np.array_equal(loaded.breaks, holed.breaks) and len(loaded.pieces) == len(holed.pieces)
    for one, other in zip(loaded.pieces, holed.pieces):
        assert all(np.array_equal(value, getattr(other, name)) for name, value in vars(one).items())


def test_later_blows_break_the_remainder_where_they_land():
    motion = run(0.25, wall(), shot(40, -0.8), shot(40, 0.8, y=-5), ground())
    second = motion.breaks[motion.breaks["point"][:, 0] > 0.5][0]
    assert second["body"] >= 4 and second["pieces"] > 10
    assert (motion.linear_velocities[-1, 1:3, 1] > 5).all() and len(left(motion)) <= 100


def test_balls_that_land_together_all_go_through():
    motion = run(0.1, wall(), *(shot(40, x) for x in (-1, 0, 1)), ground())
    assert (motion.linear_velocities[-1, 1:4, 1] > 5).all()


@pytest.mark.parametrize("support", [ground(), Body(sheet(10.0), passive=True)], ids=["solid", "sheet"])
def test_what_is_cut_off_from_the_floor_falls(support):
    post = Body(box(0.25, 0.1, 4), (0, 0, 2), passive=True, fracture=Fracture("STONE", 30))
    motion = run(0.25, post, shot(20, z=1.5), support)
    (stump,), top = standing(motion), max(left(motion), key=volume)
    assert in_world(motion, stump)[:, 2].min() == pytest.approx(0) and in_world(motion, stump)[:, 2].max() < 1.5
    assert in_world(motion, top)[:, 2].max() < 3.9


def test_letters_that_were_not_struck_stay_in_the_air():
    letters = Shape.from_mesh(*meshes.together(*(meshes.box((0.3, 0.05, 0.5), (x, 0, 0)) for x in (0, 1.5, 3))))
    motion = run(0.1, Body(letters, (0, 0, 1), passive=True, fracture=Fracture("STONE")), shot(15))
    assert sum(map(volume, standing(motion))) > 2 * 0.3 * 0.05 * 0.5 - 1e-9


def test_a_remainder_keeps_to_its_track():
    track = Track([0, 24], np.array([(0, 0, 1), (0, -20, 1.0)]), np.array([(1.0, 0, 0, 0)] * 2))
    motion = run(0.5, wall(track=track), shot(0, y=-2), gravity=0)
    (remainder,) = standing(motion)
    assert motion.positions[-1, remainder.body] == pytest.approx((0, -10, 1))
    assert -20 < motion.linear_velocities[-1, 1, 1] < 0


def test_only_the_zone_breaks_and_only_from_blows_inside_it():
    zoned = wall(Fracture("STONE", 30, zone=meshes.box((0.6, 1, 0.6), (0.8, 0, 1))))
    assert len(run(0.1, zoned, shot(40, 0.3)).breaks) == 0
    motion = run(0.1, zoned, shot(80, 0.8))
    loose = np.vstack([piece.vertices for piece in motion.pieces if motion.masses[piece.body]])
    assert abs(loose - (0.8, 0, 0)).max() == pytest.approx(0.3) and motion.linear_velocities[-1, 1, 1] > 5


def test_a_hammer_breaks_a_sleeping_glass_on_a_table():
    glass = Body(cube(0.03), (0, 0, 0.015), fracture=FEW)
    motion = run(0.7, glass, Body(cube(0.2), (0, 0, 0.25), density=STEEL, release_frame=12), floor())
    assert motion.at_rest[12, 0] and len(left(motion)) == 12


def test_bystanders_are_not_disturbed():
    stack = [Body(cube(0.2), (2.5, -1, 0.1 + 0.2 * i)) for i in range(5)]
    post, bracket = Body(cube(1), (-3, -1, 0.5), passive=True, glue=1e6), Body(cube(0.2), (-3, -1.6, 0.7), glue=1e6)
    bob = Body(ball(0.1), (5, -1, 2))
    others = [*stack, post, bracket, bob, ground(), Joint("BALL", bob, None, (6, -1, 2))]
    broken, quiet = (run(0.75, wall(), shot(speed, z=1.3, y=-4), *others) for speed in (40, 0))
    assert len(broken.breaks) and not len(quiet.breaks)
    assert abs(broken.positions[:, 2:9] - quiet.positions[:, 2:9]).max() < 1e-5
    assert abs(broken.positions[:, 9] - quiet.positions[:, 9]).max() < 1e-3


def test_a_joint_stays_with_the_piece_that_holds_its_anchor():
    sign, anchor = Body(box(1, 0.02, 1), (0, 0, 1), fracture=Fracture("STONE", 30)), np.array([0.1, 0, 0.48])
    motion = run(0.5, sign, shot(20, z=0.7), Joint("BALL", sign, None, anchor + Z))
    holder = max(left(motion), key=volume).body
    path = motion.positions[:, holder] + matrix(motion.rotations[:, holder]) @ anchor
    assert len(left(motion)) > 5 and abs(path - anchor - Z).max() < 1e-3


def test_a_remainder_stays_glued():
    sign = Body(box(2, 0.02, 1), (0, 0, 1), glue=1e7, fracture=Fracture("STONE", 30))
    motion = run(0.5, sign, shot(20, 0.6), Body(cube(1), (-1.5, 0, 1), passive=True, glue=1e7))
    assert len(left(motion)) > 5
    assert motion.positions[-1, max(left(motion), key=volume).body] == pytest.approx((0, 0, 1), abs=5e-3)


def test_the_bodies_of_a_crowd_and_a_pour_break_at_their_own_sizes():
    crowd = Crowd(cube(0.1), [(i, 0, 1 + 0.01 * i) for i in range(3)], scales=[1, 2, 0.5], fracture=FEW)
    pour = Pour(cube(0.1), 4, *meshes.sheet(1), 0, 12, position=(0, 5, 1), name="hail", fracture=FEW)
    motion = run(1.2, ground(), crowd, pour)
    volumes = [sum(volume(piece) for piece in left(motion) if piece.root == body) for body in range(1, 8)]
    assert volumes == pytest.approx(1e-3 * np.array([1, 8, 0.125, 1, 1, 1, 1]), rel=5e-3)
    assert all(motion.names[piece.body] == motion.names[piece.root] for piece in motion.pieces)


def test_a_take_depends_on_neither_the_frame_rate_nor_the_order_of_adding(holed):
    world = world_of(ground(), shot(40, y=-3), wall())
    world.order = [2, 1, 0]
    other = pickle.loads(pickle.dumps(world)).simulate(25, 48)
    assert np.allclose(other.positions[:5:2, 3:], holed.positions[:3, 3:], atol=1e-6)


def test_what_cannot_be_cut_is_named_and_stays_whole():
    heaving = Keyed([0, 24], [cube(1).vertices, 1.1 * cube(1).vertices])
    bodies = [
        Body(sheet(2.0), (0, 0, 1), turn(X, 90), passive=True),
        Body(cube(1), (3, 0.5, 1), passive=True, deformation=heaving),
        Body(cube(2), (6, 0, 1), passive=True),
    ]
    motion = run(0.25, *(replace(body, fracture=FEW) for body in bodies), *(shot(20, x) for x in (0, 3, 6)))
    assert motion.unbreakable["body"].tolist() == [0, 1, 2] and motion.pieces == ()
    assert all(word in cause for word, cause in zip(("no solid", "deforms", "inside"), motion.unbreakable["cause"]))


def test_bodies_stay_whole_in_settling_and_live_stepping():
    world = world_of(Body(cube(0.1), (0, 0, 2), fracture=FEW), floor())
    assert world.settle().positions[0, 2] == pytest.approx(0.05, abs=1e-3)
    simulation = world.start()
    for _ in range(60):
        simulation.step(1 / 60)
    assert simulation.positions[0, 2] == pytest.approx(0.05, abs=1e-3)


@pytest.mark.parametrize(
    "settings",
    [{"pattern": "ICE"}, {"pieces": 1}, {"pieces": 10**6}, {"strength": 0}, {"seed": -1}, {"grain": (0, 0, 0)}]
    + [{"zone": zone} for zone in (3, meshes.sheet(1), ([], []))],
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(ValueError, match=f"Fracture: {next(iter(settings))}"):
        Fracture(**{"pattern": "STONE"} | settings)


@pytest.mark.parametrize(("gap", "seed"), [(0.02, 0), (0.1, 1)])
def test_a_ball_that_drives_shards_before_it_goes_through_a_second_pane(gap, seed):
    panes = (
        Body(box(1, 0.006, 1), (0, y, 0.9), passive=True, fracture=Fracture("GLASS", seed=seed + 9 * (y > 0)))
        for y in (0, gap)
    )
    assert run(0.125, shot(10, y=-0.3), *panes).linear_velocities[-1, 0, 1] > 6


def test_what_is_left_of_a_wall_breaks_however_many_pieces_have_come_off():
    slab = Body(box(3, 0.1, 2), (0, 0, 1), passive=True, fracture=Fracture("STONE", 12))
    balls = [Body(ball(0.1), (x, -1 - 3 * x - 3, 1), linear_velocity=40 * Y, density=STEEL) for x in (-1, -0.3, 0.4, 1)]
    assert run(0.25, *balls, slab, gravity=0).linear_velocities[-1, :4, 1].min() > 5


@pytest.mark.parametrize("seed", range(3))
def test_a_wall_that_is_sunk_in_the_floor_is_holed_as_one_that_stands_on_it(seed):
    slab = Body(box(3, 0.1, 2), (0, 0, 0.9), passive=True, fracture=Fracture("STONE", seed=seed))
    low = Body(ball(0.1), (0, -0.5, 0.3), linear_velocity=40 * Y, density=STEEL)
    assert run(0.1, low, slab, ground()).linear_velocities[-1, 0, 1] > 15
