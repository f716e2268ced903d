"""Landing turns a whole take through a symmetry: the body fills the same space at every frame, with another side up."""

import bpy
import numpy as np
import pytest
from props import add, bake, corners, empty, floor, go_to, joint, key, keys, link, matrix, reopen, select
from mathutils import Euler, Matrix

from rigid_addon import solids
from rigid_addon.blender import freshness, landing, readout, sides
from rigid_addon.blender.channels import Channels

koma = bpy.ops.koma
LAST = 40
AXES = [tuple(axis) for axis in landing.AXES.values()]


def thrown(solid=None, **settings):
    bpy.context.scene.frame_end = LAST
    floor()
    obj = add("Die", solid, at=(0, 0, 0.4), **{"linear_velocity": (1, 0, 0), "angular_velocity": (9, 5, 3)} | settings)
    obj.rotation_euler = (0.3, 0.2, 0.1)
    select(obj)
    return obj


def height_of(obj, up, frame=LAST):
    """1 if that direction of its own points straight up."""
    direction = matrix(obj, frame)[:3, :3] @ up
    return direction[2] / np.linalg.norm(direction)


def outlines(obj):
    return np.array([corners(obj, frame) for frame in range(1, LAST + 1)])


def misfit(before, after):
    return np.linalg.norm(before[:, :, None] - after[:, None], axis=3).min(axis=2).max()


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
@pytest.mark.parametrize("is_untidy", [False, True])
def test_a_die_lands_on_each_side_and_fills_the_same_space(scene, mode, is_untidy):
    die = thrown(solids.box(0.1, 0.2, 0.4) if is_untidy else None)
    die.rotation_mode = mode
    if is_untidy:
        die.data.transform(Matrix.Translation((0.1, -0.05, 0.2)))
        die.scale, die.delta_location, die.delta_rotation_euler = (2, -1, 0.5), (0, 0.1, 0.3), (0.2, 0, 0.4)
        die.parent = empty()
        die.parent.scale = (1.5,) * 3
        key(die.parent, "rotation_euler", {1: (0, 0, 0), LAST: (1, 0, 1)})
        go_to(1)
    start = Channels.of(die)
    bake()
    before = outlines(die)
    for up in AXES:
        koma.land(up=up)
        assert height_of(die, up) > 0.9999 and misfit(before, outlines(die)) < 2e-5
    for frame in 1, 9:
        go_to(frame)
        assert not freshness.is_stale(scene)
    koma.clear()
    assert Channels.of(die) == start


def test_baking_again_gives_the_same_keys_and_slow_motion_the_same_ending(scene, tmp_path):
    die = thrown()
    other = add("Other", at=(0.3, 0, 0.11))
    bake()
    as_simulated, others = keys(die), keys(other)
    koma.keep_take(name="A")
    koma.land(up=min(AXES, key=lambda up: height_of(die, up)))
    landed, end = keys(die), matrix(die, LAST)
    koma.keep_take(name="B")
    assert landed != as_simulated and keys(other) == others
    for name, expected in ("A", as_simulated), ("B", landed):
        koma.show_take(name=name)
        assert keys(die) == expected
        go_to(1)
        bake()
        assert keys(die) == expected
    koma.clear()
    scene = reopen(tmp_path)
    scene.frame_end = 2 * LAST
    key(scene.koma, "time_scale", {1: 1, 5: 0.5})
    bake()
    die = bpy.data.objects["Die"]
    assert matrix(die, 2 * LAST) == pytest.approx(end, abs=1e-4)
    koma.reset_landing()
    assert matrix(die, 1)[:3, :3] == pytest.approx(np.array(Euler((0.3, 0.2, 0.1)).to_matrix()), abs=1e-5)


def test_a_landed_body_that_is_moved_starts_as_it_is_seen():
    die = thrown()
    bake()
    koma.land(up=min(AXES, key=lambda up: height_of(die, up)))
    go_to(1)
    die.location.y = 2
    bpy.context.view_layer.update()
    seen = np.array(die.matrix_world)
    with pytest.raises(RuntimeError, match="bake again"):
        koma.land()
    bake()
    assert matrix(die, 1) == pytest.approx(seen) and not die.koma_landing.is_turned


@pytest.mark.parametrize(
    ("solid", "ups"), [(solids.cylinder(0.1, 0.02), AXES[4:]), (solids.ball(0.1), [(1, 2, 3), (-1, -2, -3)])]
)
def test_a_coin_and_a_ball(solid, ups):
    obj = thrown(solid, angular_velocity=(1, 0, 0), rolling_friction=0.05)
    bake()
    for up in ups:
        koma.land(up=up)
        assert height_of(obj, up) > 0.999


def offered(obj):
    for _ in range(2):
        sides.of(obj)
        readout.catch_up()
        sides.catch_up()
    return sides.of(obj)


def test_the_panel_offers_the_sides_that_can_be_had(monkeypatch):
    monkeypatch.setattr(readout.compiling, "poll", lambda: False)
    brick = thrown(solids.box(0.3, 0.2, 0.05), angular_velocity=(0, 0, 1))
    bake()
    assert [label for label, _ in offered(brick).choices] == ["+Z", "-Z"]
    with pytest.raises(RuntimeError, match="90° from upright"):
        koma.land(up=(1, 0, 0))
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=1, radius=0.1, location=(2, 0, 0.12))
    d20 = bpy.context.object
    d20.koma.role, d20.rotation_euler = "ACTIVE", (0.5, 0.2, 0)
    bake()
    choices = offered(d20).choices
    assert len(choices) == 20
    for _, up in choices[::7]:
        koma.land(up=up)
        assert height_of(d20, up) > 0.93


def test_a_twin_and_a_bake_with_a_fake_user_stay_as_they_are():
    die = thrown()
    bake()
    twin, before = link(die.copy()), keys(die)
    select(die)
    koma.land(up=min(AXES, key=lambda up: height_of(die, up)))
    assert keys(twin) == before != keys(die)


def test_what_cannot_be_landed_gets_a_message_and_stays_as_it_is():
    rock = thrown(solids.rock(np.random.default_rng(0), 0.1))
    with pytest.raises(RuntimeError, match="press Bake"):
        koma.land()
    bake()
    before, down = keys(rock), min(AXES, key=lambda up: height_of(rock, up))
    for up, message in (down, '"Die" has no symmetry of its shape'), ((0, 0, 0), "no length"):
        with pytest.raises(RuntimeError, match=message):
            koma.land(up=up)
    joint("BALL", rock).parent = rock
    with pytest.raises(RuntimeError, match='carries "Joint"'):
        koma.land(up=down)
    assert keys(rock) == before


@pytest.mark.parametrize("first", [(0, 0, 0), (1, 1, 1)])
def test_a_body_that_grows_has_the_symmetries_with_which_it_ends(scene, first):
    floor()
    box = add("Box", at=(0, 0, 0.4), start="RELEASE", release_frame=10)
    key(box, "scale", {1: first, 8: (1, 2, 3)})
    bake()
    go_to(1)
    select(box)
    with pytest.raises(RuntimeError, match="no symmetry"):
        koma.land(up=(1, 0, 0))
    koma.land(up=(0, 0, -1))
    assert height_of(box, (0, 0, -1), 25) == pytest.approx(1, abs=1e-3)


def test_a_landed_body_that_is_then_told_to_follow_a_rotation_matches_its_target():
    die = thrown()
    bake()
    koma.land(up=(1, 0, 0))
    die.koma.target = empty(at=(0, 0, 1))
    for name in "follow_position", "follow_rotation":
        key(die.koma, name, {20: 0, 21: 1})
    with pytest.raises(RuntimeError, match="reset its landing"):
        bake(from_frame=20)
    bake()
    assert matrix(die, LAST)[:3, :3] == pytest.approx(np.eye(3), abs=2e-3) and not die.koma_landing.is_turned
