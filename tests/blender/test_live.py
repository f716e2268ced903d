"""Live mode, with a clock that ticks one frame a turn in place of a window."""

import bpy
import numpy as np
import pytest
from props import G, add, bake, floor, go_to, key, keys, position, velocity

from rigid_addon import solids
from rigid_addon.blender.hand import Hand, Pointer
from rigid_addon.blender.jobs import finish
from rigid_addon.blender.live import perform


class Session:
    def __init__(self, scene, record=False, frames_a_turn=1):
        self.hand, self.time, self.tick = Hand(), 0, frames_a_turn / 24
        self.job = perform(scene, self.hand, record, lambda: self.time)
        while not self.hand.is_playing:
            next(self.job)

    def wait(self, turns):
        for _ in range(turns):
            self.time += self.tick
            while not next(self.job).is_waiting:
                pass

    def drag(self, start, end, turns):
        """Points are (x, z), seen from the front."""
        for turn, (x, z) in enumerate(np.linspace(start, end, turns + 1)):
            (self.hand.move if turn else self.hand.press)(Pointer((x, -100, z), (0, 1, 0), (0, 1, 0)))
            self.wait(1)

    def confirm(self):
        self.hand.is_done = True
        return finish(self.job)


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_held_body_follows_the_hand_and_keeps_its_pose_without_keys(scene, unit):
    scene.unit_settings.scale_length, scene.gravity = unit, (0, 0, -G / unit)
    cube = add("Cube", solids.cube(0.2 / unit))
    live = Session(scene)
    live.drag((0, 0), (1 / unit, 1 / unit), 12)
    live.wait(48)
    live.confirm()
    # It hangs by the middle of its front face.
    assert np.multiply(cube.location, unit) == pytest.approx((1, -0.1, 0.9), abs=0.03)
    assert not keys(cube)


def test_a_wall_stops_a_dragged_body(scene):
    scene.use_gravity = False
    cube = add("Cube")
    add("Wall", solids.box(0.02, 9, 9), "PASSIVE", (1, 0, 0))
    live = Session(scene)
    live.drag((0, 0), (3, 0), 12)
    live.wait(12)
    live.confirm()
    assert 0.8 < cube.location.x < 0.9


def test_a_body_let_go_in_motion_is_thrown_and_recorded(scene):
    scene.use_gravity, scene.frame_end = False, 60
    plate = add("Plate", solids.box(0.4, 0.002, 0.4))
    live = Session(scene, record=True)
    live.drag((0, 0), (2, 0), 24)
    live.hand.let_go()
    live.wait(50)  # past the last frame
    assert live.confirm().summary == "Recorded 1 body, 60 frames"
    assert scene.frame_current == 1
    assert position(plate, 1) == pytest.approx((0, 0, 0))
    assert velocity(plate, 60) == pytest.approx((2, 0, 0), abs=0.1)
    bpy.ops.koma.clear()
    assert not keys(plate)
    assert plate.location[:] == (0, 0, 0)


def test_an_obstacle_cannot_be_held(scene):
    ground, cube = floor(), add("Cube", at=(0, 0, 0.1))
    live = Session(scene)
    live.drag((3, -0.5), (0, 2), 6)
    live.confirm()
    assert ground.location[:] == (0, 0, -0.5)
    assert cube.location[:] == pytest.approx((0, 0, 0.1), abs=1e-4)


def test_a_slow_viewport_still_shows_real_time(scene):
    cube = add("Cube")
    live = Session(scene, record=True, frames_a_turn=2)
    live.wait(6)
    assert scene.frame_current == 13
    assert cube.location.z == pytest.approx(-G / 8, abs=1e-5)
    live.confirm()


def test_a_take_meets_animated_obstacles_and_overrides_an_earlier_bake(scene):
    scene.use_gravity = False
    cube, paddle = add("Cube"), add("Paddle", role="PASSIVE", at=(-0.5, 0, 0))
    bake()
    key(paddle, "location", {1: (-0.5, 0, 0), 25: (0.5, 0, 0)})
    live = Session(scene, record=True)
    live.wait(18)
    bpy.context.view_layer.update()
    assert paddle.matrix_world.translation.x == pytest.approx(0.25)
    assert cube.matrix_world.translation.x == pytest.approx(0.45, abs=0.01)
    live.confirm()
    assert position(cube, 19)[0] == pytest.approx(0.45, abs=0.01)


@pytest.mark.parametrize("record", [False, True])
def test_cancelling_restores_the_frame_the_poses_and_the_bake(scene, record):
    baked = add("Baked", angular_velocity=(1, 2, 3))
    bake()
    fresh = add("Fresh", at=(1, 0, 0))
    go_to(7)

    def state():
        return scene.frame_current, keys(baked), keys(fresh), [obj.matrix_world.copy() for obj in (baked, fresh)]

    before = state()
    live = Session(scene, record)
    live.drag((1, 0), (2, 2), 10)
    assert fresh.location.x > 1.5
    live.job.close()
    assert state() == before


def test_a_script_is_told_that_live_mode_needs_a_window():
    add("Cube")
    with pytest.raises(RuntimeError, match="needs a window"):
        bpy.ops.koma.live()
