"""Vectors, matrices, quaternions, twists and boxes."""

from typing import Any, overload

from ..compiled.formulas import Value, formula, larger, select, smaller, sqrt

TINY = 1e-300  # keeps a division by a length that may be zero finite


class Vec3(Value):
    x: float
    y: float
    z: float

    def __add__(self, other: "Vec3") -> "Vec3":
        return Vec3(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: "Vec3") -> "Vec3":
        return Vec3(self.x - other.x, self.y - other.y, self.z - other.z)

    def __neg__(self) -> "Vec3":
        return Vec3(-self.x, -self.y, -self.z)

    def __mul__(self, scale: float) -> "Vec3":
        return Vec3(self.x * scale, self.y * scale, self.z * scale)

    def __rmul__(self, scale: float) -> "Vec3":
        return self * scale

    def __truediv__(self, divisor: float) -> "Vec3":
        return self * (1.0 / divisor)


ZERO = Vec3(0.0, 0.0, 0.0)
X_AXIS = Vec3(1.0, 0.0, 0.0)
Y_AXIS = Vec3(0.0, 1.0, 0.0)
Z_AXIS = Vec3(0.0, 0.0, 1.0)


@formula
def dot(a: Vec3, b: Vec3) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@formula
def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@formula
def times(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.x * b.x, a.y * b.y, a.z * b.z)


@formula
def magnitudes(a: Vec3) -> Vec3:
    return Vec3(abs(a.x), abs(a.y), abs(a.z))


@formula
def reciprocals(a: Vec3) -> Vec3:
    return Vec3(1.0 / a.x, 1.0 / a.y, 1.0 / a.z)


@formula
def square(a: Vec3) -> float:
    return dot(a, a)


@formula
def norm(a: Vec3) -> float:
    return sqrt(dot(a, a))


@formula
def unit(a: Vec3) -> Vec3:
    return a / sqrt(dot(a, a) + TINY)


@formula
def across(a: Vec3, direction: Vec3) -> Vec3:
    """The part of a vector that is square to a unit direction."""
    return a - direction * dot(a, direction)


@formula
def perpendicular(a: Vec3) -> Vec3:
    return unit(select(abs(a.x) > abs(a.z), Vec3(-a.y, a.x, 0.0), Vec3(0.0, -a.z, a.y)))


@formula
def no_longer_than(a: Vec3, length: float) -> Vec3:
    return a * smaller(length / sqrt(dot(a, a) + TINY), 1.0)


class Mat3(Value):
    """By rows. `matrix @ vector` applies it and `vector @ matrix` applies its transpose."""

    x: Vec3
    y: Vec3
    z: Vec3

    def __add__(self, other: "Mat3") -> "Mat3":
        return Mat3(self.x + other.x, self.y + other.y, self.z + other.z)

    def __mul__(self, scale: float) -> "Mat3":
        return Mat3(self.x * scale, self.y * scale, self.z * scale)

    def __sub__(self, other: "Mat3") -> "Mat3":
        return Mat3(self.x - other.x, self.y - other.y, self.z - other.z)

    @overload
    def __matmul__(self, other: Vec3) -> Vec3: ...
    @overload
    def __matmul__(self, other: "Mat3") -> "Mat3": ...
    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Mat3):
            return Mat3(self.x @ other, self.y @ other, self.z @ other)
        return Vec3(dot(self.x, other), dot(self.y, other), dot(self.z, other))

    def __rmatmul__(self, row: Vec3) -> Vec3:
        return self.x * row.x + self.y * row.y + self.z * row.z


IDENTITY = Mat3(X_AXIS, Y_AXIS, Z_AXIS)
NO_MATRIX = Mat3(ZERO, ZERO, ZERO)


@formula
def transposed(m: Mat3) -> Mat3:
    return Mat3(Vec3(m.x.x, m.y.x, m.z.x), Vec3(m.x.y, m.y.y, m.z.y), Vec3(m.x.z, m.y.z, m.z.z))


@formula
def diagonal(d: Vec3) -> Mat3:
    return Mat3(Vec3(d.x, 0.0, 0.0), Vec3(0.0, d.y, 0.0), Vec3(0.0, 0.0, d.z))


@formula
def outer(a: Vec3, b: Vec3) -> Mat3:
    """a bᵀ"""
    return Mat3(b * a.x, b * a.y, b * a.z)


@formula
def skew(a: Vec3) -> Mat3:
    """skew(a) @ b = a × b"""
    return Mat3(Vec3(0.0, -a.z, a.y), Vec3(a.z, 0.0, -a.x), Vec3(-a.y, a.x, 0.0))


@formula
def in_world(principal: Vec3, axes: Mat3) -> Mat3:
    """R diag(principal) Rᵀ"""
    return axes @ diagonal(principal) @ transposed(axes)


@formula
def solve_symmetric(m: Mat3, b: Vec3) -> Vec3:
    adjugate = Mat3(cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y))
    return (adjugate @ b) / (dot(m.x, adjugate.x) + TINY)


class Symmetric(Value):
    """A symmetric matrix, as it is kept where memory counts."""

    diagonal: Vec3
    opposite: Vec3  # the entries yz, zx and xy


@formula
def packed(m: Mat3) -> Symmetric:
    return Symmetric(Vec3(m.x.x, m.y.y, m.z.z), Vec3(m.y.z, m.x.z, m.x.y))


@formula
def unpacked(m: Symmetric) -> Mat3:
    d, o = m.diagonal, m.opposite
    return Mat3(Vec3(d.x, o.z, o.y), Vec3(o.z, d.y, o.x), Vec3(o.y, o.x, d.z))


class Quat(Value):
    w: float
    v: Vec3

    def __mul__(self, other: "Quat") -> "Quat":
        return Quat(
            self.w * other.w - dot(self.v, other.v), other.v * self.w + self.v * other.w + cross(self.v, other.v)
        )


@formula
def inverse(q: Quat) -> Quat:
    return Quat(q.w, -q.v)


@formula
def normalised(q: Quat) -> Quat:
    scale = 1.0 / sqrt(q.w * q.w + dot(q.v, q.v))
    return Quat(q.w * scale, q.v * scale)


@formula
def rotate(q: Quat, a: Vec3) -> Vec3:
    twice = cross(q.v, a) * 2.0
    return a + twice * q.w + cross(q.v, twice)


@formula
def matrix(q: Quat) -> Mat3:
    w, x, y, z = q.w, q.v.x, q.v.y, q.v.z
    return Mat3(
        Vec3(0.5 - y * y - z * z, x * y - w * z, x * z + w * y) * 2.0,
        Vec3(x * y + w * z, 0.5 - x * x - z * z, y * z - w * x) * 2.0,
        Vec3(x * z - w * y, y * z + w * x, 0.5 - x * x - y * y) * 2.0,
    )


@formula
def small_turn(angle: Vec3) -> Quat:
    """The turn by a rotation vector, by Taylor's series: right to 1e-12 up to 0.7 rad."""
    s = dot(angle, angle) * 0.25
    cosine = 1.0 + s * (-1 / 2 + s * (1 / 24 + s * (-1 / 720 + s * (1 / 40320 - s * (1 / 3628800)))))
    sinc = 1.0 + s * (-1 / 6 + s * (1 / 120 + s * (-1 / 5040 + s * (1 / 362880))))
    return Quat(cosine, angle * (0.5 * sinc))


@formula
def chord(a: Quat, b: Quat) -> float:
    """The farthest that a point at unit radius moves between two orientations."""
    return 2.0 * norm((a * inverse(b)).v)


class Twist(Value):
    """A linear and an angular part: a velocity, a small displacement, or an impulse with its moment."""

    linear: Vec3
    angular: Vec3

    def __add__(self, other: "Twist") -> "Twist":
        return Twist(self.linear + other.linear, self.angular + other.angular)

    def __sub__(self, other: "Twist") -> "Twist":
        return Twist(self.linear - other.linear, self.angular - other.angular)

    def __mul__(self, scale: float) -> "Twist":
        return Twist(self.linear * scale, self.angular * scale)


STILL = Twist(ZERO, ZERO)


@formula
def at_arm(motion: Twist, arm: Vec3) -> Vec3:
    return motion.linear + cross(motion.angular, arm)


@formula
def power(a: Twist, b: Twist) -> float:
    return dot(a.linear, b.linear) + dot(a.angular, b.angular)


@formula
def stride(motion: Twist, radius: float) -> float:
    """The most that it moves a point within this radius."""
    return norm(motion.linear) + norm(motion.angular) * radius


class Pose(Value):
    position: Vec3
    rotation: Quat


class Box(Value):
    low: Vec3
    high: Vec3


NO_BOX = Box(Vec3(1e300, 1e300, 1e300), Vec3(-1e300, -1e300, -1e300))


def _lowest(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(smaller(a.x, b.x), smaller(a.y, b.y), smaller(a.z, b.z))


def _highest(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(larger(a.x, b.x), larger(a.y, b.y), larger(a.z, b.z))


@formula
def largest(a: Vec3) -> float:
    return larger(larger(a.x, a.y), a.z)


@formula
def union(a: Box, b: Box) -> Box:
    return Box(_lowest(a.low, b.low), _highest(a.high, b.high))


@formula
def intersection(a: Box, b: Box) -> Box:
    return Box(_highest(a.low, b.low), _lowest(a.high, b.high))


@formula
def box_gap(a: Box, b: Box) -> float:
    """Not positive if they meet."""
    return largest(_highest(a.low - b.high, b.low - a.high))


@formula
def overhang(inner: Box, outer: Box) -> float:
    """Not positive if the inner lies within the outer."""
    return largest(_highest(outer.low - inner.low, inner.high - outer.high))


@formula
def scaled(box: Box, scale: float) -> Box:
    return Box(box.low * scale, box.high * scale)


@formula
def centre(box: Box) -> Vec3:
    return (box.low + box.high) * 0.5


@formula
def half_width(box: Box) -> float:
    """Across its narrowest way."""
    return largest(box.low - box.high) * -0.5


@formula
def grown(box: Box, margin: float) -> Box:
    pad = Vec3(margin, margin, margin)
    return Box(box.low - pad, box.high + pad)


@formula
def swept(box: Box, travel: Vec3) -> Box:
    return union(box, Box(box.low + travel, box.high + travel))


@formula
def placed(box: Box, axes: Mat3, origin: Vec3) -> Box:
    """The box round a box that has been turned and moved."""
    unsigned = Mat3(magnitudes(axes.x), magnitudes(axes.y), magnitudes(axes.z))
    middle, half = axes @ centre(box) + origin, unsigned @ ((box.high - box.low) * 0.5)
    return Box(middle - half, middle + half)
