"""Colliders as the engine holds them, in body frames. Every shape is one convex piece, or a tree of them."""

from typing import Annotated

from ..compiled.records import Inline, List, Short, record, wide_record
from ..math.algebra import Box, Mat3, Vec3

HULL, TRIANGLE, SPHERE, CAPSULE, CYLINDER = range(5)


@record
class Node:
    """In a tree of boxes, children come in twos, after their parent."""

    box: Box
    child: int  # the first; or, for a leaf, ~item
    count: int  # of leaves under it


@record
class Collider:
    kind: int  # of its pieces
    scale: float  # of its vertices, patches and trees, which copies of all sizes share. Its own lengths include it.
    first_piece: int  # in the scene's hulls or triangles
    piece_count: int
    wrapper: int  # the number of a convex piece that holds the whole, which is not counted among several; or -1
    first_vertex: int
    round_radius: float  # m
    half_height: float  # m
    bounds: Box
    radius: float  # m, about the origin
    deforms: bool
    surface_speed: float  # m/s: of its fastest vertex, if it deforms
    tree: List[Node]

    # Its smooth surface, if it has one.
    first_patch: int
    patch_count: int
    bulge: float  # m: the farthest that this stands off the pieces
    least_bulge: float  # m: that of its finest curved region
    is_rounded: bool
    patch_tree: List[Node]


@record
class Hull:
    first_vertex: Short
    vertex_count: Short
    first_face: Short
    face_count: Short
    first_quartet: Short
    first_corner: Short  # and spoke
    corner_count: Short


@wide_record
class Quartet:
    """A hull's vertices, one in each SIMD lane."""

    point: Vec3
    number: float  # within the hull


@record
class Face:
    normal: Vec3
    first_corner: Short
    corner_count: Short
    is_lid: bool  # of a wrapper, over what may be a hollow


@record
class Spoke:
    """An edge that leaves a vertex."""

    tip: Short
    face: Short  # on its left


@record
class Triangle:
    vertices: Annotated[Inline[int], 3]


@record
class Patch:
    """A cubic triangle, as in `geometry.patches`. Row k is for corner k, and for the edge from there to the next."""

    corners: Mat3
    starts: Mat3  # the edges' offsets
    ends: Mat3
    velocities: Mat3  # of the corners, if it deforms
    twins: Annotated[Inline[int], 3]  # 3 × the patch across an edge + its own number for that edge, or -1
    ruling: Vec3
    is_flat: bool
    bulge: float  # m: that of its region


@record
class Convex:
    """One piece, posed in the frame of a pair's first body."""

    kind: int
    axes: Mat3
    origin: Vec3
    scale: float  # as in Collider
    piece: int
    hull: Hull
    vertex: int  # the hull's latest support, where the next climb starts; or -1
    aim: Vec3  # the direction that it was found for, or zero
    corners: Annotated[Inline[Vec3], 3]  # a triangle's, already posed
    padding: float  # m: a sphere is a padded point and a capsule a padded segment
    radius: float  # m, of a cylinder
    half_height: float  # m
    middle: Vec3
    tie: float  # m: points that are this nearly level count as level

    # The polygon, segment or point that faces the other piece.
    outline: List[Vec3]
    outline_normal: Vec3
