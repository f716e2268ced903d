"""Adds crowds to a world, from their settled poses if they have any, and notes what their objects are to show."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core import Body, Crowd, Pour, World
from ...core.crowd import SETTINGS
from ...core.inputs.checks import Floats
from ...core.math import quaternions
from ..player import stored
from ..player.building import DIGEST
from ..player.figures import Figures, Showing
from . import poses

FROM_SETTLED = "Started from their settled poses, which Clear removes once there is no bake"
OUTDATED = "Their settled poses were given up, since the bodies have changed"


def add_crowd(
    world: World, obj: Object, crowd: Crowd, figures: Figures, is_animated: bool, keeps_own_geometry: bool, unit: float
) -> tuple[Showing, str]:
    """The single bodies must be in the world already. Also returns a note for the user, if there is one."""
    matrix, digest, take, note = poses.matrix_of(obj), _digest(crowd), stored.settled_take(obj), ""
    if take:
        carriage = stored.carriage(take, matrix)
        is_rigid = not poses.differs(poses.nearest_rotations(carriage[None, :3, :3])[0], carriage[:3, :3])
        take, note = (take, FROM_SETTLED) if is_rigid and take[DIGEST] == digest else (None, OUTDATED)
    numbers = np.arange(len(crowd))
    if take:
        numbers, centers, rotations = stored.settled_poses(take)
        rotations = quaternions.multiply(quaternions.from_matrices(carriage[None, :3, :3]), rotations)
        centers = (centers @ carriage[:3, :3].T + carriage[:3, 3]) * unit
        positions = centers - quaternions.rotate(rotations, _centers(crowd)[numbers])
        crowd, figures = _moved(crowd, numbers, positions, rotations), figures.on_only(numbers)
    world.add(crowd)
    span = world.span(crowd)
    bodies, at = np.arange(span.start, span.stop), None if is_animated else matrix
    showing = Showing(
        obj.session_uid, obj.name, bodies, numbers, _centers(crowd), figures, at, keeps_own_geometry, digest
    )
    is_fixed = bool(crowd.rows["passive"].all() and not crowd.rows["appears"].any())
    return replace(showing, settled=take, is_fixed=is_fixed, inner_material=obj.koma.fracture.inner_material), note


def breakable_body(obj: Object, index: int, body: Body, figure: Figures, is_animated: bool) -> Showing:
    bodies, centers = np.array([index]), body.shape.center_of_mass[None]
    matrix = None if is_animated or not body.passive else poses.matrix_of(obj)
    showing = Showing(obj.session_uid, obj.name, bodies, np.array([0]), centers, figure, matrix)
    return replace(showing, is_single=True, is_fixed=True, inner_material=obj.koma.fracture.inner_material)


def _centers(crowd: Crowd) -> Floats:
    centers = np.array([shape.center_of_mass for shape in crowd.shapes])
    return np.asarray(centers[crowd.rows["shape"]] * crowd.rows["scale"][:, None])


def _digest(crowd: Crowd) -> str:
    """Of the bodies' number and sizes, in digits that moving the object does not change."""
    volumes = np.array([shape.volume for shape in crowd.shapes])[crowd.rows["shape"]] * crowd.rows["scale"] ** 3
    return f"{type(crowd).__name__} {len(crowd)} {volumes @ np.linspace(1, 2, len(crowd)):.4g}"


def _moved(crowd: Crowd, chosen: np.ndarray, positions: Floats, rotations: Floats) -> Crowd:
    """Some of its bodies. Those that were poured have spent their start velocity."""
    rows, spent = crowd.rows[chosen], ("linear_velocity", "angular_velocity") * isinstance(crowd, Pour)
    settings = {name: rows[name] for name in SETTINGS if name not in spent}
    return Crowd(
        crowd.shapes,
        positions,
        rotations,
        shape_numbers=rows["shape"],
        scales=rows["scale"],
        name=crowd.name,
        fracture=crowd.fracture,
        target=crowd.target if isinstance(crowd, Pour) else crowd.target or crowd,
        **settings | crowd.keyed,
    )
