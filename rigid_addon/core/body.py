"""A body: a shape, what it is made of, and how it starts."""

from dataclasses import KW_ONLY, dataclass

from .animation import Keyed, Track
from .fracture import Fracture
from .inputs import checks
from .inputs.checks import ORIGIN, UNTURNED, Vector
from .limits import MASS_RANGE
from .shape import Shape

ALL_GROUPS = 2**32 - 1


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
    friction: float = 0.5  # a pair takes the geometric mean
    restitution: float = 0.0  # 0 to 1; a pair takes the larger
    rolling_friction: float = 0.0  # the greatest torque over (normal force x the rolling body's radius)
    linear_damping: float = 0.0  # 1/s
    angular_damping: float = 0.0  # 1/s
    passive: bool = False  # nothing pushes it, and it moves only by its track or deformation
    name: str = ""  # for messages
    groups: int = 1  # a mask of 32 bits; a pair collides if it shares one
    glue: float = 0.0  # Pa; a pair that touches at the start holds with the smaller
    track: Track | None = None  # in place of position and rotation; an active body follows it until release_frame
    release_frame: float | None = None  # an active body is held until then; with a track, its last frame by default
    waits_for_hit: bool = False  # stays where it is, once released, until something moving touches it
    deformation: Keyed | None = None  # passive only: (vertices, 3) a frame, like those given to Shape.from_mesh
    appears: bool = False  # it is absent until its release, even if it is passive
    fracture: Fracture | None = None  # how it breaks, if it does

    def __post_init__(self) -> None:
        with checks.naming("Body", self.name):
            self._check_state_and_material()
            self._check_animation()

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
        checks.number("friction", self.friction, 0)
        checks.number("restitution", self.restitution, 0, 1)
        checks.number("rolling_friction", self.rolling_friction, 0)
        checks.number("linear_damping", self.linear_damping, 0)
        checks.number("angular_damping", self.angular_damping, 0)
        checks.number("glue", self.glue, 0)
        checks.whole_number("groups", self.groups, 0, ALL_GROUPS)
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
