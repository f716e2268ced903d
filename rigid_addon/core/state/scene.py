"""Everything that a step reads and writes."""

from typing import Annotated

from ..compiled.records import Inline, List, record
from ..compiled.team import Team
from ..math.algebra import Vec3
from .bodies import Body
from .contacts import Neighbours, Pair, Watch
from .joints import Joint
from .shapes import Collider, Face, Hull, Node, Spoke, Triangle
from .workspace import Island, Workspace

PAIRS, CONTACTS, SOLVE = range(3)


@record
class Scene:
    team: Team
    world: Body  # what a joint with one body holds on to

    time: float  # s
    step: float  # s
    ticks: Annotated[Inline[int], 3]  # of the processor's clock, spent on each kind of work
    stamp: int  # counts surveys
    moving: int  # bodies
    bounds_outgrown: bool
    reach_grew: bool
    logs_impacts: bool
    taking_large_islands: bool

    bodies: List[Body]
    joints: List[Joint]

    colliders: List[Collider]
    hulls: List[Hull]
    faces: List[Face]
    corners: List[int]  # vertices, face by face
    spoke_starts: List[int]  # by vertex
    spokes: List[Spoke]
    triangles: List[Triangle]
    vertices: List[Vec3]
    vertex_velocities: List[Vec3]

    tree: List[Node]
    outgrown_since_build: int
    outgrown: List[int]  # bodies
    pairs: List[Pair]
    watches: List[Watch]  # one for each pair
    odometers_ahead: List[float]  # m: the most that each body's may read by the end of this step
    spare_pairs: List[int]
    near_pairs: List[int]  # those that are not known to be safe
    blow_paths: List[Neighbours]

    parents: List[int]  # the union-find forest
    unrest: List[int]  # by body
    worst_unrest: List[int]  # by root
    members: List[int]  # by root
    member_masses: List[float]  # by root
    islands: List[Island]
    island_bodies: List[int]
    island_pairs: List[int]
    island_joints: List[int]

    workspaces: List[Workspace]
