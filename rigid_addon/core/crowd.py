"""Many bodies at once, from arrays."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .animation import Keyed, Track, value_at
from .body import ALL_GROUPS, UNLOCKED
from .fracture import Fracture
from .inputs import checks
from .inputs.checks import ORIGIN, UNTURNED, Floats
from .limits import LEAST_GROWTH, MASS_RANGE, MAX_BODIES, SCALE_RANGE
from .shape import Shape

Rows = NDArray[np.void]

# Those of a Body that can be given as arrays: the default, the least and the greatest.
SETTINGS: dict[str, tuple[Any, float, float]] = {
    "linear_velocity": (ORIGIN, -math.inf, math.inf),
    "angular_velocity": (ORIGIN, -math.inf, math.inf),
    "density": (1000.0, *MASS_RANGE),
    "mass": (math.nan, *MASS_RANGE),
    "friction": (0.5, 0, math.inf),
    "restitution": (0.0, 0, 1),
    "rolling_friction": (0.0, 0, math.inf),
    "linear_damping": (0.0, 0, math.inf),
    "angular_damping": (0.0, 0, math.inf),
    "passive": (False, 0, 1),
    "groups": (np.int64(1), 0, ALL_GROUPS),
    "glue": (0.0, 0, math.inf),
    "release_frame": (math.nan, -math.inf, math.inf),
    "waits_for_hit": (False, 0, 1),
    "appears": (False, 0, 1),
    "surface_velocity": (ORIGIN, -math.inf, math.inf),
    "locks": (UNLOCKED, 0, 1),
    "animated": (False, 0, 1),
    "growth": (1.0, LEAST_GROWTH, 1),
    "follow_position": (0.0, 0, 1),
    "follow_rotation": (0.0, 0, 1),
}
FOLLOWING = ("follow_position", "follow_rotation")
SWITCHES = ("groups", "animated")  # keyed, they keep each value until the next key
KEYABLE = (
    *("friction", "restitution", "rolling_friction", "linear_damping", "angular_damping", "glue"),
    *("surface_velocity", "growth", *FOLLOWING, *SWITCHES),
)
ROW = np.dtype(
    [("shape", np.intp), ("scale", float), ("position", float, 3), ("rotation", float, 4)]
    + [(name, np.asarray(default).dtype, np.shape(default)) for name, (default, _, _) in SETTINGS.items()]
)


class Crowd:
    """Bodies that share a few shapes. It cannot be changed.

    `positions` (bodies, 3) and `rotations` are those of the meshes' origins; keyed, they are the bodies' tracks.
    `shape_numbers` picks each body's shape, and `scales` is how many times larger than that it is. These and the
    `settings`, which are named as a Body's, are one value for all or one for each, where NaN stands for None.
    A keyed setting is one for all, and so is `fracture`. The `target` is a track for all, or another crowd of as many
    bodies, whose poses these follow one for one.
    """

    def __init__(
        self,
        shapes: Shape | Sequence[Shape],
        positions: ArrayLike | Keyed,
        rotations: ArrayLike | Keyed = UNTURNED,
        *,
        shape_numbers: ArrayLike = 0,
        scales: ArrayLike = 1.0,
        name: str = "",
        fracture: Fracture | None = None,
        target: "Track | Crowd | None" = None,
        **settings: ArrayLike | Keyed | None,
    ) -> None:
        self.name, self.fracture, self.target = name, fracture, target
        with checks.naming(type(self).__name__, name):
            checks.instance("name", name, str)
            if fracture is not None:
                checks.instance("fracture", fracture, Fracture)
            self.shapes = checked_shapes(shapes)
            self._place(positions, rotations)
            self._fill("shape", "shape_numbers", shape_numbers, 0, len(self.shapes) - 1)
            self._fill("scale", "scales", scales, *SCALE_RANGE)
            self._take(settings)
            if not (isinstance(target, Track | None) or (isinstance(target, Crowd) and len(target) == len(self))):
                raise ValueError("target must be a Track, or a Crowd of as many bodies")
        self.rows.flags.writeable = False

    def __len__(self) -> int:
        return len(self.rows)

    def _place(self, positions: ArrayLike | Keyed, rotations: ArrayLike | Keyed) -> None:
        """Keeps the keys, (frames,), and the poses at them, (frames, bodies, 3 and 4)."""
        keyed = [each.frames for each in (positions, rotations) if isinstance(each, Keyed)]
        if not all(np.array_equal(frames, keyed[0]) for frames in keyed):
            raise ValueError("positions and rotations must be keyed at the same frames")
        start = checks.array("positions", value_at(positions, 0))
        if start.ndim != 2 or start.shape[1] != 3 or not 0 < len(start) <= MAX_BODIES:
            raise ValueError(f"positions must be three numbers for each of 1 to {MAX_BODIES:,} bodies")
        self.rows: Rows = np.zeros(len(start), ROW)
        self.rows["position"] = start
        turns = checks.array("rotations", rotations.values if isinstance(rotations, Keyed) else [rotations])
        if turns.shape[1:] not in ((4,), (len(start), 4)) or not turns.any(axis=-1).all():
            raise ValueError("rotations must be a quaternion (w, x, y, z) for all or for each, and none of them zero")
        turns = (turns / np.linalg.norm(turns, axis=-1, keepdims=True)).reshape(len(turns), -1, 4)
        self.rows["rotation"], self.keys = turns[0], None
        if keyed:
            places = positions.values if isinstance(positions, Keyed) else start
            size = len(keyed[0]), len(start)
            self.keys = keyed[0], np.broadcast_to(places, (*size, 3)), np.broadcast_to(turns, (*size, 4))

    def _take(self, settings: dict[str, Any]) -> None:
        for name in settings.keys() - SETTINGS.keys():
            raise ValueError(f"{name} is not one of the settings: {', '.join(SETTINGS)}")
        self.keyed = {name: value for name, value in settings.items() if isinstance(value, Keyed)}
        for name, keyed in self.keyed.items():
            default, low, high = SETTINGS[name]
            if name not in KEYABLE or keyed.values.shape[1:] != np.shape(default):
                raise ValueError(f"{name} cannot be keyed{' with a value for each body' * (name in KEYABLE)}")
            _check_range(name, keyed.values, low, high, name in SWITCHES)
        for name, (default, low, high) in SETTINGS.items():
            self.rows[name] = default
            if settings.get(name) is not None:
                self._fill(name, name, setting_at(name, settings[name], 0), low, high)
        # Every release ends a step, so there is at most one to a frame.
        self.rows["release_frame"] = np.ceil(self.rows["release_frame"])

    def _fill(self, column: str, argument: str, value: ArrayLike, low: float, high: float) -> None:
        rows, may_be_none = self.rows[column], column in ("mass", "release_frame")
        numbers = checks.array(argument, value, may_be_none)
        if numbers.shape not in (rows.shape, rows.shape[1:]):
            raise ValueError(f"{argument} must be given once, or once for each of the {len(rows):,} bodies")
        _check_range(argument, numbers, low, high, rows.dtype != float)
        rows[:] = numbers


def setting_at(name: str, setting: Any, frame: float) -> Any:
    return setting.held_at(frame) if name in SWITCHES and isinstance(setting, Keyed) else value_at(setting, frame)


def _check_range(argument: str, numbers: Floats, low: float, high: float, are_whole: bool) -> None:
    for wrong in numbers[(numbers < low) | (numbers > high)][:1].tolist():
        checks.number(argument, wrong, low, high)
    if are_whole and (numbers % 1).any():
        raise ValueError(f"{argument} must be whole numbers")


def checked_shapes(shapes: Shape | Sequence[Shape]) -> tuple[Shape, ...]:
    listed = tuple(shapes) if isinstance(shapes, Sequence) else (shapes,)
    if not listed or not all(isinstance(shape, Shape) for shape in listed):
        raise ValueError("shapes must be a Shape, or a sequence of one or more")
    return listed
