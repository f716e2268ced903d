"""A body: a shape, what it is made of, and how it starts."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from .animation import Keyed, Track, keyable_number, keyable_switch, keyable_vector, keyable_whole_number
from .fracture import Fracture
from .inputs import checks
from .inputs.checks import ORIGIN, UNTURNED, Vector
from .limits import LEAST_GROWTH, MASS_RANGE
from .shape import Shape

ALL_GROUPS = 2**32 - 1
UNLOCKED = (False,) * 6


@dataclass(frozen=True, eq=False)
class Body:
    """One rigid body. It cannot be changed: `dataclasses.replace` makes a variant."""

    shape: Shape
    position: Vector = ORIGIN  # m, of the mesh's origin
    rotation: Vector = UNTURNED  # quaternion (w, x, y, z)
    _: KW_ONLY
    linear_velocity: Vector = ORIGIN  # m/s, of the centre of mass, world axes
    angular_velocity: Vector = ORIGIN  # rad/s, world axes
    density: float = 1000.0  # kg/m³
    mass: float | None = None  # kg, in place of density
    friction: float | Keyed = 0.5  # a pair takes the geometric mean
    restitution: float | Keyed = 0.0  # 0 to 1; a pair takes the larger
    rolling_friction: float | Keyed = 0.0  # the greatest torque over (normal force x the rolling body's radius)
    linear_damping: float | Keyed = 0.0  # 1/s
    angular_damping: float | Keyed = 0.0  # 1/s
    passive: bool = False  # nothing pushes it, and it moves only by its track or deformation
    name: str = ""  # for messages
    groups: int | Keyed = 1  # a mask of 32 bits; a pair collides if it shares one
    glue: float | Keyed = 0.0  # Pa; a pair that touches at the start, or as it rises from 0, holds with the smaller
    track: Track | None = None  # in place of position and rotation; an active body follows it until release_frame
    release_frame: float | None = None  # an active body is held until then; with a track, its last frame by default
    waits_for_hit: bool = False  # stays where it is, once released, until something moving touches it
    deformation: Keyed | None = None  # passive only: (vertices, 3) a frame, like those given to Shape.from_mesh
    appears: bool = False  # it is absent until its release, even if it is passive
    fracture: Fracture | None = None  # how it breaks, if it does
    surface_velocity: Vector | Keyed = ORIGIN  # m/s, mesh axes: it carries what lies on it, as a belt does
    locks: Sequence[bool] = UNLOCKED  # along the world's x, y and z, then about them
    animated: bool | Keyed = False  # while this is on, an active body is on its track, released or not
    growth: float | Keyed = 1.0  # it collides as this share of its size, about its centre of mass
    target: Track | None = None  # what it follows; by default its own track, or else its starting pose
    follow_position: float | Keyed = 0.0  # 0 to 1
    follow_rotation: float | Keyed = 0.0

    def __post_init__(self) -> None:
        with checks.naming("Body", self.name):
            self._check_state_and_material()
            self._check_animation()
            self._check_direction()

    def _check_state_and_material(self) -> None:
        checks.instance("shape", self.shape, Shape)
        checks.instance("name", self.name, str)
        checks.store(
            self,
            position=checks.vector("position", self.position),
            rotation=checks.quaternion("rotation", self.rotation),
            linear_velocity=checks.vector("linear_velocity", self.linear_velocity),
            angular_velocity=checks.vector("angular_velocity", self.angular_velocity),
        )
        checks.number("density", self.density, *MASS_RANGE)
        if self.mass is not None:
            checks.number("mass", self.mass, *MASS_RANGE)
        for argument in "friction", "rolling_friction", "linear_damping", "angular_damping", "glue":
            keyable_number(argument, getattr(self, argument), 0)
        keyable_number("restitution", self.restitution, 0, 1)
        keyable_whole_number("groups", self.groups, 0, ALL_GROUPS)
        if self.fracture is not None:
            checks.instance("fracture", self.fracture, Fracture)

    def _check_animation(self) -> None:
        if self.track is not None:
            checks.instance("track", self.track, Track)
        if self.release_frame is not None:
            checks.number("release_frame", self.release_frame)
        if self.deformation is not None:
            checks.instance("deformation", self.deformation, Keyed)
            if not self.passive:
                raise ValueError("deformation is for passive bodies only")
            if self.deformation.values.shape[1:] != self.shape.vertices.shape:
                raise ValueError("deformation must be keyed with three numbers for each vertex of the mesh")

    def _check_direction(self) -> None:
        if self.locks is not UNLOCKED:
            locks = checks.array("locks", self.locks)
            if locks.shape != (6,):
                raise ValueError("locks must be six switches")
            checks.store(self, locks=tuple(locks.astype(bool).tolist()))
        checks.store(
            self,
            surface_velocity=keyable_vector("surface_velocity", self.surface_velocity),
            animated=keyable_switch("animated", self.animated),
        )
        keyable_number("growth", self.growth, LEAST_GROWTH, 1)
        if self.deformation and self.growth != 1:
            raise ValueError("growth is for bodies that do not deform")
        if self.target is not None:
            checks.instance("target", self.target, Track)
        for argument in "follow_position", "follow_rotation":
            keyable_number(argument, getattr(self, argument), 0, 1)
