"""The working space for contact between curved surfaces. All of it is in the frame of a pair's body a."""

from ..compiled.records import List, record
from ..math.algebra import Mat3, Vec3


@record
class Seed:
    """A point of contact between the flat meshes, from which one between the smooth surfaces is sought."""

    group: int  # the flat manifold that it is from
    on_a: Vec3
    gap: float  # m
    normal: Vec3
    carried_by_b: bool
    piece_a: int
    piece_b: int
    slide: Vec3  # these four are as in Search and Manifold
    sides: int
    area: float
    surface_velocity: Vec3
    has_failed: bool  # to settle


@record
class Foot:
    """A point on one body's surface, with the shape of the surface there."""

    point: Vec3
    normal: Vec3  # outward
    curvature: Mat3  # 1/m. Across a sharp edge it is merely very great.

    most_bulge: float  # m: a region that stands off farther is met as its facets
    is_smooth: bool  # it is on the body's patches, and not on a piece
    is_on_plane: bool  # its piece's face goes on into its neighbours'
    patch: int
    weights: Vec3  # of that patch's corners
    barred: int  # the patch that it has just left, and may not go straight back to


@record
class Touch:
    """A seed that has settled."""

    seed: int
    on_a: Vec3
    gap: float  # m
    normal: Vec3
    is_curved: bool
    is_alone: bool  # the bodies have no other point of contact
    is_used: bool
    curvature_a: Mat3
    curvature_b: Mat3


@record
class Refinement:
    is_sowing: bool  # the search in hand is for seeds, and makes no manifolds
    is_level: bool  # its normal was taken from a face that others lie flush with
    is_rounded: bool  # both bodies are convex and one is strictly so
    bulge: float  # m: how far the two smooth surfaces together stand off their meshes
    seeds: List[Seed]
    touches: List[Touch]
    a: Foot
    b: Foot
