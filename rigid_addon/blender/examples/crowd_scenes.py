"""The example scenes in which one object stands for many bodies."""

from typing import Any

import bpy
import numpy as np

from ... import solids
from ...solids import Solid
from .stage import BLUE, BRIGHT, IVORY, RED, SLATE, Stage, glass, plain

KOMA = (
    "#   #  ###  #   #  ### ",
    "#  ## ## ## ## ## ## ##",
    "# ##  #   # ##### #   #",
    "###   #   # # # # #####",
    "# ##  #   # #   # #   #",
    "#  ## ## ## #   # #   #",
    "#   #  ###  #   # #   #",
)


def jar_of_sweets(stage: Stage) -> None:
    """Five thousand sweets are poured into a jar"""
    stage.shoot(7, camera=(0.25, -0.95, 0.45), target=(0, 0, 0.19))
    stage.scene.koma.step_size = 1 / 180  # quicker, for things that fall many times their width in the usual step
    stage.floor(0.1)
    outside = [(0, 0), (0.078, 0), (0.086, 0.008), (0.086, 0.25), (0.07, 0.275), (0.07, 0.295)]
    inside = [(0.066, 0.295), (0.066, 0.273), (0.082, 0.248), (0.082, 0.012), (0.075, 0.005), (0, 0.005)]
    jar = stage.body(stage.smooth_mesh("Jar", solids.revolved(outside + inside, 48), IVORY, plain), role="PASSIVE")
    jar.data.materials[0], jar.show_transparent = glass(), True
    sweets = bpy.data.collections.new("Sweets")
    for colour in BRIGHT:
        mesh = stage.mesh("Sweet", solids.ball(0.0052), colour, pattern=plain)
        mesh.shade_smooth()
        sweets.objects.link(bpy.data.objects.new(mesh.name, mesh))
    square = Solid(0.03 * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]), np.array([(0, 1, 2, 3)]))
    settings: dict[str, Any] = {"linear_velocity": (0, 0, -0.8), "density": 1300, "friction": 0.3, "restitution": 0.3}
    settings["rolling_friction"] = 0.05
    spout = stage.body(stage.mesh("Spout", square, SLATE), (0, 0, 0.5), bodies="POUR", **settings)
    pour = spout.koma.pour
    pour.collection, pour.count, pour.frame_end, pour.size_spread = sweets, 5000, 132, 0.1


def logo(stage: Stage) -> None:
    """A word of 2,133 instanced cubes stands until a ball is bowled through it"""
    stage.shoot(4, camera=(-0.7, -4.4, 1.3), target=(0.1, 0, 0.25))
    stage.floor(0.25)
    side, is_lit = 0.03, np.array([[mark == "#" for mark in line] for line in reversed(KOMA)])
    cells = np.argwhere(np.kron(is_lit.T[:, None], np.ones((3, 3, 3))))
    places = side * (cells - (34, 1, -0.5))
    cube = stage.mesh("Cube", solids.cube(side), BLUE, pattern=plain)
    stage.scatter("Logo", cube, places, start="WHEN_HIT", density=600, restitution=0.2)
    ball = stage.mesh("Ball", solids.ball(0.11), RED)
    stage.body(ball, (-3, 0.03, 0.11), density=1300, linear_velocity=(5, 0, 0), angular_velocity=(0, 5 / 0.11, 0))
