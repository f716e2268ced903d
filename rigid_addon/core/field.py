"""Force fields, shaped like Blender's but in newtons. They push on centres of mass, and turn nothing."""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np

from .animation import Keyed, Track, keyable_number, value_at
from .inputs import checks
from .inputs.checks import ORIGIN, UNTURNED, Floats, Vector
from .math import quaternions

KINDS = ("FORCE", "WIND", "VORTEX", "TURBULENCE", "DRAG")
SHAPES = ("POINT", "LINE", "PLANE")
FALLOFFS = ("SPHERE", "TUBE", "CONE")
Z_DIRECTIONS = ("BOTH", "POSITIVE", "NEGATIVE")
Z = np.array([0.0, 0.0, 1.0])
WAVES = 24  # in turbulence


@dataclass(frozen=True, eq=False)
class Field:
    """FORCE pushes away from its shape, WIND along its z axis, VORTEX round that axis, and TURBULENCE every way.

    Every kind may drag as well, and DRAG does nothing else.
    """

    kind: str
    strength: float | Keyed = 0.0  # N; for a VORTEX, N for each metre of distance
    position: Vector = ORIGIN  # m
    rotation: Vector = UNTURNED
    _: KW_ONLY
    track: Track | None = None  # in place of position and rotation
    linear_drag: float | Keyed = 0.0  # N s/m
    quadratic_drag: float | Keyed = 0.0  # N s²/m²
    inflow: float | Keyed = 0.0  # N/m: a VORTEX's pull towards its axis, which falls off twice over
    inverse_square: bool = False  # divides a FORCE by the square of the distance in metres
    size: float = 1.0  # m, of TURBULENCE's eddies
    seed: int = 0  # of TURBULENCE
    shape: str = "POINT"  # distance is from its origin, its z axis (LINE) or its xy plane (PLANE)
    falloff: str = "SPHERE"  # by that distance; or by |z| and by the radius (TUBE) or the angle from z (CONE)
    z_direction: str = "BOTH"  # the side of its xy plane on which it acts
    falloff_power: float | Keyed = 0.0  # scales by (1 + (distance - min_distance) / falloff_length) ** -falloff_power
    min_distance: float | Keyed = 0.0  # m: full strength within this
    max_distance: float | Keyed = math.inf  # m: nothing beyond this
    radial_power: float | Keyed = 0.0  # the same three across a TUBE (m) or a CONE (degrees)
    radial_min: float | Keyed = 0.0
    radial_max: float | Keyed = math.inf
    name: str = ""  # for messages
    falloff_length: float = 1.0  # m
    wakes: bool = False  # whether a push from it frees a body that waits for a hit

    def __post_init__(self) -> None:
        with checks.naming("Field", self.name):
            self._check()

    def push_and_drag(self, frame: float, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Three arrays with a row for each point. The force on a body there is push − (linear + quadratic |v|) v."""
        position, rotation = self.track.at(frame) if self.track else (np.array(self.position), np.array(self.rotation))
        axes = quaternions.rotate(rotation, np.eye(3))
        local = (points - position) @ axes.T
        away = local * {"POINT": 1.0, "LINE": 1 - Z, "PLANE": Z}[self.shape]
        distance = np.linalg.norm(away, axis=1, keepdims=True)
        weight = self._weight(frame, local, distance)
        push = value_at(self.strength, frame) * self._pattern(local, away, distance)
        if self.kind == "VORTEX":
            push -= value_at(self.inflow, frame) * weight * local * (1 - Z)
        linear, quadratic = value_at(self.linear_drag, frame), value_at(self.quadratic_drag, frame)
        return (weight * push) @ axes, weight * linear, weight * quadratic

    def _pattern(self, local: Floats, away: Floats, distance: Floats) -> Floats:
        """The push at unit strength, in the field's axes."""
        if self.kind == "FORCE":
            return _divided(away, distance ** (3 if self.inverse_square else 1))
        if self.kind == "VORTEX":
            around = np.cross(Z, local)
            return distance * _divided(around, np.linalg.norm(around, axis=1, keepdims=True))
        if self.kind == "TURBULENCE":
            return _eddies(local / self.size, self.seed)
        return Z if self.kind == "WIND" else np.zeros(3)

    def _weight(self, frame: float, local: Floats, distance: Floats) -> Floats:
        height, radius = local[:, 2:], np.hypot(local[:, :1], local[:, 1:2])
        along = distance if self.falloff == "SPHERE" else np.abs(height)
        weight = _fade(along, frame, self.min_distance, self.max_distance, self.falloff_power, self.falloff_length)
        if self.falloff != "SPHERE":
            across = radius if self.falloff == "TUBE" else np.degrees(np.arctan2(radius, height))
            length = self.falloff_length if self.falloff == "TUBE" else 1.0
            weight *= _fade(across, frame, self.radial_min, self.radial_max, self.radial_power, length)
        if self.z_direction != "BOTH":
            weight *= height >= 0 if self.z_direction == "POSITIVE" else height <= 0
        return weight

    def _check(self) -> None:
        choices = ("kind", KINDS), ("shape", SHAPES), ("falloff", FALLOFFS), ("z_direction", Z_DIRECTIONS)
        for argument, options in choices:
            checks.choice(argument, getattr(self, argument), options)
        for argument in "strength", "inflow", "linear_drag", "quadratic_drag":
            keyable_number(argument, getattr(self, argument))
        for argument in "falloff_power", "min_distance", "radial_power", "radial_min":
            keyable_number(argument, getattr(self, argument), 0)
        for argument in "max_distance", "radial_max":
            if isinstance(end := getattr(self, argument), Keyed):
                keyable_number(argument, end, 0)
            else:
                checks.bound(argument, end)
        checks.positive("falloff_length", self.falloff_length)
        checks.positive("size", self.size)
        checks.whole_number("seed", self.seed, 0, 2**32 - 1)
        if self.track is not None:
            checks.instance("track", self.track, Track)
        checks.store(
            self,
            position=checks.vector("position", self.position),
            rotation=checks.quaternion("rotation", self.rotation),
        )


def _fade(
    distance: Floats, frame: float, near: float | Keyed, far: float | Keyed, power: float | Keyed, length: float
) -> Floats:
    beyond = np.maximum(distance - value_at(near, frame), 0) / length
    return np.where(distance > value_at(far, frame), 0.0, (1 + beyond) ** -value_at(power, frame))


def _divided(vectors: Floats, lengths: Floats) -> Floats:
    """Zero where there is no direction."""
    return np.asarray(np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 0))


def _eddies(points: Floats, seed: int) -> Floats:
    """A smooth random push without sources or sinks: a sum of transverse waves, a few units long."""
    random = np.random.default_rng(seed)
    waves = random.normal(scale=2.0, size=(WAVES, 3))
    swings = np.cross(waves, random.normal(size=(WAVES, 3)))
    # Each wave has a mean square of ½, which makes the root mean square of the sum ½.
    swings /= np.linalg.norm(swings, axis=1, keepdims=True) * math.sqrt(2 * WAVES)
    return np.asarray(np.sin(points @ waves.T + random.uniform(0, 2 * np.pi, WAVES)) @ swings)
