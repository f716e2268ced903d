"""The stiffness and damping with which Blender's springs really act, which depend on its substeps."""

import math
from typing import Any

import numpy as np
from bpy.types import Object

from .. import units
from .conversion import Conversion

FASTEST_SWING = 0.25  # rad in a substep: Blender softens a spring that would swing faster
LEAST_RETURN = 1e-3  # of an old spring's rate of return. At full damping it has none, which no damper matches


def substep(conversion: Conversion) -> float:
    """In seconds, at the greatest Speed."""
    world = conversion.world
    speed = float(conversion.values(world, "time_scale").max()) or 1.0
    return speed / units.frame_rate(conversion.scene) / conversion.first(world, "substeps_per_frame")


def spring_of(old: Any, axis: str, conversion: Conversion) -> tuple[float, float]:
    """The stiffness and the damping of an axis such as "lin_x", in SI."""
    name = axis.removeprefix("lin_")
    if old.type != "GENERIC_SPRING" or not conversion.first(old, f"use_spring_{name}"):
        return 0.0, 0.0
    k, c = (conversion.first(old, f"spring_{what}_{name}") for what in ("stiffness", "damping"))
    h, m = substep(conversion), _reduced_mass(old, axis)
    if old.spring_type == "SPRING2":
        k, c = min(k, m * (FASTEST_SWING / h) ** 2), min(c, m / h)
    elif k:
        # It is a motor that pulls with k x, and brakes once it returns faster than λ x. A damper of k/λ creeps back as
        # fast, and a swing ω slower than λ is braked only in the share 2ω/πλ of its time.
        rate = max(1 - c, LEAST_RETURN) * k / (h * conversion.first(conversion.world, "solver_iterations"))
        c = k / rate * min(1, 2 * math.sqrt(k / m) / (math.pi * rate))
        conversion.note("Springs of the Blender 2.7 type, whose damping is only estimated", old.id_data)
    else:
        c = 0.0
    unit = conversion.kilogram * (conversion.metre**2 if axis.startswith("ang") else 1)
    return k * unit, c * unit


def _reduced_mass(old: Any, axis: str) -> float:
    """Or the moment of inertia, about an angular axis. Infinite between two passive bodies."""
    moved = [end for end in (old.object1, old.object2) if end.koma.role == "ACTIVE"]
    masses = [end.koma.mass * (_gyration(end, old.id_data, axis) if axis.startswith("ang") else 1) for end in moved]
    return 1 / sum(1 / max(mass, 1e-30) for mass in masses) if masses else math.inf


def _gyration(body: Object, joint: Object, axis: str) -> float:
    """The square of its radius, as Blender has it: that of the bounding box, and the whole way to the joint."""
    turn = body.matrix_world.to_quaternion().inverted() @ joint.matrix_world.to_quaternion()
    direction = np.array(turn.to_matrix())[:, "xyz".index(axis[-1])]
    squares = np.square(body.dimensions[:] if any(body.dimensions[:]) else (1.0, 1.0, 1.0))
    own = 1 / np.linalg.norm(direction / np.maximum((squares.sum() - squares) / 12, 1e-30))
    return float(own + (joint.matrix_world.translation - body.matrix_world.translation).length_squared)
