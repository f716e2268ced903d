"""Feet on cubic patches: finding the patch under a point, and walking from patch to patch towards another."""

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.formulas import formula
from ..compiled.lists import append, fill, pop
from ..math.algebra import TINY, Box, Mat3, Vec3, across, cross, dot, outer, square, union, unit
from ..math.curvature import tangent_plane, turned
from ..state.constants import LIFT, MOST_HOPS, SHARP
from ..state.curved import Foot
from ..state.scene import Scene
from ..state.search import Search
from ..state.shapes import Collider, Convex, Patch
from .gjk import nearest_on_triangle


@inlined_kernel
def _corners(patch: Patch, elapsed: float) -> Mat3:
    return patch.corners + patch.velocities * elapsed


@inlined_kernel
def _distance_squared(box: Box, point: Vec3) -> float:
    both = union(box, Box(point, point))
    return square(both.high - both.low - box.high + box.low)


@kernel
def flat_normal(patch: Patch) -> Vec3:
    return unit(cross(patch.corners.y - patch.corners.x, patch.corners.z - patch.corners.x))


@inlined_kernel
def _facing(patch: Patch, direction: Vec3) -> float:
    return abs(dot(flat_normal(patch), direction))


@kernel
def find_patch(scene: Scene, search: Search, collider: Collider, foot: Foot, target: Vec3, outward: Vec3) -> None:
    """The nearest to a point, in the body's frame. Of several that are about as near, the one that best faces it."""
    stack, tree, nearest = search.stack, collider.patch_tree, 1e300
    target, lift = target / collider.scale, LIFT * search.size / collider.scale
    fill(stack, 1, 0)
    while len(stack):
        node = tree[pop(stack)]
        if _distance_squared(node.box, target) >= nearest:
            continue
        if node.child >= 0:
            left, right = tree[node.child].box, tree[node.child + 1].box
            is_right_nearer = _distance_squared(right, target) < _distance_squared(left, target)
            append(stack, node.child + (0 if is_right_nearer else 1))
            append(stack, node.child + (1 if is_right_nearer else 0))
            continue
        patch = scene.patches[collider.first_patch + ~node.child]
        corners = _corners(patch, search.elapsed)
        weights, distance = nearest_on_triangle(corners.x - target, corners.y - target, corners.z - target)
        # The target is lifted, which alone brings a patch that is seen aslant nearer, by up to half of this.
        distance += 4 * (1 - _facing(patch, outward)) * lift**2
        if distance < nearest:
            nearest, foot.patch, foot.weights = distance, collider.first_patch + ~node.child, weights
    foot.barred = -1


@formula
def _slopes(starts: Mat3, ends: Mat3, w: Vec3) -> Mat3:
    """∂/∂wᵢ of the patch's cubic part, by rows. Edge k runs from corner k to the next, with an offset at each end."""
    s, e = starts, ends
    m = (s.x + s.y + s.z + e.x + e.y + e.z) * 0.5
    return Mat3(
        (s.x * (2 * w.x) + e.x * w.y + m * w.z) * w.y + (e.z * (2 * w.x) + s.z * w.z) * w.z,
        (s.y * (2 * w.y) + e.y * w.z + m * w.x) * w.z + (e.x * (2 * w.y) + s.x * w.x) * w.x,
        (s.z * (2 * w.z) + e.z * w.x + m * w.y) * w.x + (e.y * (2 * w.z) + s.y * w.y) * w.y,
    )


@formula
def _edge_bends(starts: Mat3, ends: Mat3, w: Vec3) -> Mat3:
    """The second derivative along the direction of each edge."""
    s, e = starts, ends
    m = (s.x + s.y + s.z + e.x + e.y + e.z) * 0.5
    own = Mat3(s.x * w.y + e.z * w.z, s.y * w.z + e.x * w.x, s.z * w.x + e.y * w.y)
    return (
        Mat3(
            own.x + own.y - (s.x * w.x + e.x * w.y) * 2.0 - m * w.z,
            own.y + own.z - (s.y * w.y + e.y * w.z) * 2.0 - m * w.x,
            own.z + own.x - (s.z * w.z + e.z * w.x) * 2.0 - m * w.y,
        )
        * 2.0
    )


@kernel
def _point_and_slopes(patch: Patch, weights: Vec3, elapsed: float) -> tuple[Vec3, Mat3]:
    corners, cubic = _corners(patch, elapsed), _slopes(patch.starts, patch.ends, weights)
    return weights @ corners + weights @ cubic / 3, corners + cubic


@inlined_kernel
def _nth(a: Vec3, number: int) -> float:
    return a.x if number == 0 else a.y if number == 1 else a.z


@inlined_kernel
def _nth_row(m: Mat3, number: int) -> Vec3:
    return m.x if number == 0 else m.y if number == 1 else m.z


@kernel
def _cross_edge(scene: Scene, foot: Foot, side: int) -> None:
    patch = scene.patches[foot.patch]
    foot.patch, entry = patch.twins[side] // 3, patch.twins[side] % 3
    start, end = _nth(foot.weights, side), _nth(foot.weights, (side + 1) % 3)
    if square(_nth_row(scene.patches[foot.patch].corners, entry) - _nth_row(patch.corners, side)) > 0:
        start, end = end, start
    foot.weights = (
        Vec3(start, end, 0.0) if entry == 0 else Vec3(0.0, start, end) if entry == 1 else Vec3(end, 0.0, start)
    )


@kernel
def _walk(scene: Scene, foot: Foot, target: Vec3, up: Vec3, elapsed: float) -> None:
    """To the nearest point on each patch's tangent triangle, and over its edge for as long as that leads on.

    It stays on a rim whose other side faces far less upwards, since a face that is seen edge on leads nowhere.
    """
    first, last, circled = foot.patch, foot.barred, -1
    for _ in range(MOST_HOPS):
        patch = scene.patches[foot.patch]
        point, slopes = _point_and_slopes(patch, foot.weights, elapsed)
        base = point - foot.weights @ slopes - target
        foot.weights = weights = nearest_on_triangle(base + slopes.x, base + slopes.y, base + slopes.z)[0]
        circled = -1 if max(weights.x, weights.y, weights.z) < 1 else foot.patch if circled < 0 else circled
        chosen, most = -1, -1e300
        for side in range(3):
            twin = patch.twins[side]
            if _nth(weights, (side + 2) % 3) <= 0 and twin >= 0 and twin // 3 not in (last, circled, foot.barred):
                along = unit(_nth_row(slopes, (side + 1) % 3) - _nth_row(slopes, side))
                outward = unit(across(_nth_row(slopes, side) - _nth_row(slopes, (side + 2) % 3), along))
                beyond = -dot(base + weights @ slopes, outward)
                if beyond > most and 2 * _facing(scene.patches[twin // 3], up) > _facing(patch, up):
                    chosen, most = side, beyond
        if chosen < 0:
            break
        last = foot.patch
        _cross_edge(scene, foot, chosen)
    foot.barred = last if foot.patch != first and last != foot.barred else -1


@kernel
def _face_curvature(slopes: Mat3, bends: Mat3, normal: Vec3) -> Mat3:
    """The one whose form gives each edge's bend: S = Σ (n·x'') sym(∇wᵢ ∇wⱼᵀ) over the edges from i to j."""
    area = cross(slopes.y - slopes.x, slopes.z - slopes.x)
    area = area / (square(area) + TINY)
    x, y, z = cross(area, slopes.z - slopes.y), cross(area, slopes.x - slopes.z), cross(area, slopes.y - slopes.x)
    xy, yz, zx = dot(bends.x, normal) / 2, dot(bends.y, normal) / 2, dot(bends.z, normal) / 2
    return outer(x, y * xy + z * zx) + outer(y, z * yz + x * xy) + outer(z, x * zx + y * yz)


@kernel
def step_on_patches(scene: Scene, search: Search, convex: Convex, foot: Foot, target: Vec3, outward: Vec3) -> None:
    """Moves a foot towards the point that is nearest a target, which lies a little outside the surface."""
    target, outward = (target - convex.origin) @ convex.axes / convex.scale, outward @ convex.axes
    _walk(scene, foot, target, outward, search.elapsed)
    patch, weights, sharp = scene.patches[foot.patch], foot.weights, SHARP * convex.scale / search.size
    point, slopes = _point_and_slopes(patch, weights, search.elapsed)
    bends, normal = _edge_bends(patch.starts, patch.ends, weights), cross(slopes.y - slopes.x, slopes.z - slopes.x)
    normal = unit(normal * dot(normal, outward))
    is_within = min(weights.x, weights.y, weights.z) > 0
    if is_within or square(across(target - point, normal)) < 1e-12 * square(target - point):
        # Cubics only nearly hold a ruled surface. What they curve along it would draw a line of contact together.
        curvature, ruling = _face_curvature(slopes, bends, normal), across(patch.ruling, normal)
        curvature -= outer(ruling, ruling) * dot(ruling, curvature @ ruling)
    elif max(weights.x, weights.y, weights.z) < 1:
        side = 0 if weights.z <= 0 else 1 if weights.x <= 0 else 2
        along = _nth_row(slopes, (side + 1) % 3) - _nth_row(slopes, side)
        normal = unit(across(outward, unit(along)))
        bend, over = -dot(_nth_row(bends, side), normal) / square(along), cross(normal, unit(along))
        curvature = outer(along, along) * (bend / square(along)) + outer(over, over) * sharp
    else:
        normal, curvature = outward, tangent_plane(outward) * sharp
    foot.point, foot.normal = convex.axes @ point * convex.scale + convex.origin, convex.axes @ normal
    foot.curvature = turned(curvature, convex.axes) * (1 / convex.scale)
