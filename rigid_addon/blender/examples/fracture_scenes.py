"""The example scenes in which things break."""

from typing import Any

import numpy as np
from bpy.types import Object

from ... import solids
from .stage import BLUE, INK, IVORY, RED, Stage, painted, plain

STEEL, GLASS, STONE = 7850, 2500, 2400  # kg/m³
PANE, SANDSTONE, RUBBLE = (0.35, 0.62, 0.68), (0.55, 0.4, 0.26), (0.75, 0.62, 0.45)


def _breakable(obj: Object, pattern: str, **settings: Any) -> None:
    for name, value in ({"pattern": pattern} | settings).items():
        setattr(obj.koma.fracture, name, value)


def window(stage: Stage) -> None:
    """A steel ball goes through a pane of 6 mm at 10 m/s"""
    stage.shoot(2, camera=(2.3, 3.4, 1.4), target=(0, 0.2, 0.75))
    stage.floor(2)
    for size, places in ((0.06, 0.08, 1.6), [(-0.63, 0.8), (0.63, 0.8)]), ((1.2, 0.08, 0.06), [(0, 0.37), (0, 1.57)]):
        for x, z in places:
            stage.body(stage.mesh("Frame", solids.box(*size), IVORY, pattern=plain), (x, 0, z), role="PASSIVE")
    mesh = stage.mesh("Pane", solids.box(1.2, 0.006, 1.14), PANE, pattern=plain)
    _breakable(stage.body(mesh, (0, 0, 0.97), role="PASSIVE", density=GLASS), "GLASS", pieces=200)
    ball = stage.mesh("Ball", solids.ball(0.1), INK, RED)
    stage.body(ball, (0.1, -1.5, 1.15), density=STEEL, linear_velocity=(0, 10, 0), rolling_friction=0.4)


def stone_wall(stage: Stage) -> None:
    """A steel ball at 40 m/s holes a stone wall 10 cm thick"""
    stage.shoot(2, camera=(4.6, 5.6, 1.9), target=(0, 0.8, 0.85))
    stage.floor(3)
    mesh = stage.mesh("Wall", solids.box(3, 0.1, 2), SANDSTONE, pattern=plain)
    wall = stage.body(mesh, (0, 0, 1), role="PASSIVE", density=STONE)
    _breakable(wall, "STONE", pieces=600, inner_material=painted(RUBBLE))
    stage.body(stage.mesh("Ball", solids.ball(0.1), INK, RED), (0, -3, 1.1), density=STEEL, linear_velocity=(0, 40, 0))


def dropped_vase(stage: Stage) -> None:
    """A vase falls from a table onto a stone floor"""
    stage.shoot(2, camera=(0.5, -1.5, 0.75), target=(0, 0, 0.1))
    stage.floor(0.25)
    heights = np.linspace(0, 0.3, 13)
    radii = 0.06 + 0.035 * np.sin(heights / 0.3 * 5.6 - 0.4)
    outline = [(0, 0), *zip(radii, heights), *zip(radii[:0:-1] - 0.006, heights[:0:-1]), (radii[0], 0.01), (0, 0.01)]
    mesh = stage.smooth_mesh("Vase", solids.revolved(outline, 24), BLUE, plain)
    vase = stage.body(mesh, (-0.2, 0, 1.2), (0, 25, 0), density=STONE, linear_velocity=(0.3, 0, 0))
    vase.koma.angular_velocity = (0, 1.5, 0)
    _breakable(vase, "GLASS", pieces=60, inner_material=painted(IVORY))
