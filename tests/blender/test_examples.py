"""Each example does what its description says."""

import bpy
import numpy as np
import pytest
from crowds import middles
from manifold3d import Manifold, Mesh64
from props import add, bake, corners, found, go_to, position

from rigid_addon.blender import examples


def bodies(name):
    return [obj for obj in bpy.context.scene.objects if obj.name.startswith(name) and obj.koma.role == "ACTIVE"]


def axis(obj, index):
    return np.array(obj.matrix_world.col[index].xyz)


def wavy_surface(end):
    assert all(-0.01 < corners(obj, end)[:, 2].min() < 1.5 for obj in bodies(""))


def leaning_planks(end):
    assert position(bodies("Plank")[-1], end)[2] < 0.5


def dominoes(end):
    go_to(end)
    assert all(axis(obj, 2)[2] < 0.6 for obj in bodies("Domino"))


def spinning_top(end):
    go_to(end)
    assert axis(bodies("Top")[0], 2)[2] > 0.85


def chain_of_rings(end):
    chain = np.array([position(obj, end) for obj in bodies("Ring")])
    assert np.linalg.norm(np.diff(chain, axis=0), axis=1).max() < 0.125
    assert chain[-1, 2] < 1.2


def solid(obj, frame):
    triangles = np.array([triangle.vertices for triangle in obj.data.loop_triangles], np.uint64)
    return Manifold(Mesh64(corners(obj, frame), triangles))


def cup_of_dice(end):
    """Where a die lands is chaotic. But it lies flat on the table unless it touches something else."""
    dice, (cup,), slack = bodies("Die"), bodies("Cup"), 2e-5
    caught = np.concatenate([corners(die, 24) for die in dice])
    assert np.linalg.norm(caught[:, :2] - (-0.08, 0), axis=1).max() < 0.033 + slack
    assert 0.003 - slack < caught[:, 2].min() < caught[:, 2].max() < 0.08
    assert not found("RESTLESS") & {die.name for die in dice}
    flat = 0
    for die in dice:
        heights, own = np.sort(corners(die, end)[:, 2]), solid(die, end)
        others = [solid(other, end) for other in (*dice, cup) if other != die]
        lies_flat = heights[3] < slack
        assert heights[0] > -slack
        assert lies_flat or min(own.min_gap(other, 0.001) for other in others) < slack
        assert max((own ^ other).volume() for other in others) < slack * 0.016**2
        flat += lies_flat
    assert flat >= 3


def t_handle(end):
    stems = []
    for frame in range(1, end):
        go_to(frame)
        stems.append(axis(bodies("Handle")[0], 0)[0])
    assert np.count_nonzero(np.diff(np.sign(stems))) >= 3


def newtons_cradle(end):
    heights = np.array([[position(obj, frame)[2] - 0.05 for obj in bodies("Ball")] for frame in range(1, 20)])
    assert heights[:, 4].max() == pytest.approx(heights[0, 0], rel=0.05)
    assert heights[:, 1:4].max() < 0.001


def wrecking_ball(end):
    start, before, after = (np.array([position(obj, at) for obj in bodies("Shard")]) for at in (1, 24, end))
    assert np.abs(before - start).max() < 0.001
    assert np.count_nonzero(np.linalg.norm(after - start, axis=1) > 1) > 10


def motor_cart(end):
    assert position(bodies("Chassis")[0], end) == pytest.approx((2.1, 0, 0.22), abs=0.5)


def marble_run(end):
    for marble in bodies("Marble"):
        path = np.array([position(marble, frame) for frame in range(1, 70)])
        assert np.any((np.diff(path[:, 0]) < -0.03) & (path[1:, 2] > 0.15)), "it runs backwards over the loop's top"
        assert position(marble, end) == pytest.approx((0.44, -0.19, 0.03), abs=0.1)


def rattleback(end):
    headings = []
    for frame in range(1, end):
        go_to(frame)
        headings.append(np.arctan2(*axis(bodies("Rattleback")[0], 0)[1::-1]))
    spins = np.diff(np.unwrap(headings)) * 30
    assert spins[0] < -2.9 and spins[-1] > 1.5


def tippe_top(end):
    (top,) = bodies("Tippe Top")
    height, upright = position(top, end)[2], -axis(top, 2)[2]
    assert upright > 0.95 and height == pytest.approx(0.004 + 0.02 * upright, abs=5e-5), "on the round tip of its stem"


def jar_of_sweets(end):
    sweets = middles(bodies("Spout")[0], end)
    assert len(sweets) == 150 and np.linalg.norm(sweets[:, :2], axis=1).max() < 0.08
    assert 0.005 < sweets[:, 2].min() < sweets[:, 2].max() < 0.03


def logo(end):
    (word,) = bodies("Logo")
    assert np.array_equal(middles(word, 8), middles(word, 1)), "it stands until it is hit"
    assert abs(middles(word, end) - middles(word, 1)).max() > 0.05


def window(end):
    pane = bpy.context.scene.objects["Pane"]
    assert position(bodies("Ball")[0], end)[1] > 3 and 20 < len(middles(pane, end)) < 400


def stone_wall(end):
    pieces = middles(bpy.context.scene.objects["Wall"], end)
    assert position(bodies("Ball")[0], end)[1] > 10 and len(pieces) > 20 and pieces[:, 2].max() > 0.9


def dropped_vase(end):
    pieces = middles(bodies("Vase")[0], end)
    assert len(pieces) > 10 and 0 < pieces[:, 2].min() < pieces[:, 2].max() < 0.12


def shorten(scene):
    """The examples of thousands of bodies take minutes."""
    if spout := scene.objects.get("Spout"):
        spout.koma.pour.count, spout.koma.pour.frame_end, scene.frame_end = 150, 6, 30
    if "Logo" in scene.objects:
        scene.frame_end = 12


@pytest.mark.parametrize("example", examples.EXAMPLES)
def test_an_example_plays_as_described(scene, example):
    examples.build(example, scene)
    shorten(scene)
    bake()
    assert not found("OVERLAPPED") | found("FELL") | found("FAILED")
    globals()[example.lower()](scene.frame_end)


def test_the_menu_opens_a_new_scene_and_leaves_the_users_alone(scene):
    own = add("Own")
    assert bpy.ops.koma.add_example(example="T_HANDLE") == {"FINISHED"}
    assert list(scene.objects) == [own]
    assert scene.gravity.z < 0
    assert "Handle" in bpy.data.scenes["T-Handle"].objects
