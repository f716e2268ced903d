"""Meshes, scenes and reference mathematics for the core's tests."""

import itertools
from dataclasses import replace
from functools import cache

import numpy as np

from rigid_addon.core import DEFAULT_STEP_SIZE, Body, Shape, World

G = 9.81
X, Y, Z = np.eye(3)


def blocks_mesh(xs, ys, zs, filled=lambda x, y, z: True):
    """The outside of those cells of a grid whose centres are filled."""
    lines = [np.asarray(line, float) for line in (xs, ys, zs)]
    cells = itertools.product(*(range(len(line) - 1) for line in lines))
    solid = {cell for cell in cells if filled(*(line[i : i + 2].mean() for line, i in zip(lines, cell)))}
    numbers, triangles, unit = {}, [], np.eye(3, dtype=int)
    for cell, axis, side in itertools.product(sorted(solid), range(3), (0, 1)):
        if tuple(cell + (2 * side - 1) * unit[axis]) not in solid:
            corner, u, v = cell + side * unit[axis], unit[(axis + 1) % 3], unit[(axis + 2) % 3]
            quad = [corner, corner + u, corner + u + v, corner + v][:: 2 * side - 1]
            a, b, c, d = (numbers.setdefault(tuple(point), len(numbers)) for point in quad)
            triangles += [(a, b, c), (a, c, d)]
    return np.array([[line[i] for line, i in zip(lines, point)] for point in numbers]), np.array(triangles)


def box_mesh(x, y, z):
    return blocks_mesh((-x / 2, x / 2), (-y / 2, y / 2), (-z / 2, z / 2))


def lathe_mesh(bottom, rings, top, sides=32):
    """A solid of revolution about z, from the heights of its poles and the (radius, height) of each ring between."""
    angles = np.arange(sides) * 2 * np.pi / sides
    vertices = [(r * np.cos(a), r * np.sin(a), z) for r, z in rings for a in angles] + [(0, 0, bottom), (0, 0, top)]
    last, triangles = (len(rings) - 1) * sides, []
    for i in range(sides):
        j = (i + 1) % sides
        triangles += [(len(vertices) - 2, j, i), (len(vertices) - 1, last + i, last + j)]
        for ring in range(0, last, sides):
            triangles += [(ring + i, ring + j, ring + sides + j), (ring + i, ring + sides + j, ring + sides + i)]
    return np.array(vertices), np.array(triangles)


def sheet_mesh(size, cells, height=lambda x, y: 0.0):
    line = np.linspace(-size / 2, size / 2, cells + 1)
    vertices = np.array([(x, y, height(x, y)) for x in line for y in line])
    corners = [i * (cells + 1) + j for i in range(cells) for j in range(cells)]
    quads = [(a, a + cells + 1, a + cells + 2, a + 1) for a in corners]
    return vertices, np.array([t for a, b, c, d in quads for t in ((a, b, c), (a, c, d))])


@cache
def box(x, y, z):
    return Shape.from_mesh(*box_mesh(x, y, z))


def cube(size):
    return box(size, size, size)


@cache
def capsule(radius, half_height):
    angles = np.linspace(0, np.pi / 2, 9)[:-1]
    upper = [(radius * np.cos(a), half_height + radius * np.sin(a)) for a in angles]
    lower = [(r, -z) for r, z in reversed(upper) if z > 0]
    return Shape.from_mesh(*lathe_mesh(-half_height - radius, lower + upper, half_height + radius))


def ball(radius):
    return capsule(radius, 0.0)


@cache
def cylinder(radius, height, sides=32):
    rings = [(radius, -height / 2), (radius, height / 2)]
    return Shape.from_mesh(*lathe_mesh(-height / 2, rings, height / 2, sides))


@cache
def sheet(size, cells=1):
    return Shape.from_mesh(*sheet_mesh(size, cells))


def tetrahedron(corners):
    return Shape.from_mesh(np.array(corners, float), np.array([(0, 2, 1), (0, 1, 3), (1, 2, 3), (0, 3, 2)]))


def pebble(random, size):
    """A sheared prism or double pyramid: convex, with no symmetry to hide behind."""
    rings = [(0.5, -0.4), (0.5, 0.4)] if random.random() < 0.5 else [(0.5, 0.1)]
    vertices, triangles = lathe_mesh(-0.4, rings, 0.4, random.integers(3, 8))
    vertices = vertices @ (np.eye(3) + random.uniform(-0.2, 0.2, (3, 3)))
    return Shape.from_mesh(vertices * size / (2 * np.linalg.norm(vertices, axis=1).max()), triangles)


def floor(size=30.0, **settings):
    return Body(box(size, size, size / 20), (0, 0, -size / 40), passive=True, **settings)


def pen(half, height):
    turns = [turn(Z, 90 * i) for i in range(4)]
    wall = box(half, 4 * half, height)
    return [Body(wall, matrix(q) @ (1.5 * half, 0, height / 2), q, passive=True) for q in turns] + [floor(40 * half)]


def world_of(*items, gravity=G, step_size=DEFAULT_STEP_SIZE, time_scale=1.0, **material):
    """A world of bodies, joints and fields. A material that is given is every body's."""
    world = World((0, 0, -gravity) if np.isscalar(gravity) else gravity, step_size, time_scale)
    for item in items:
        world.add(replace(item, **material) if isinstance(item, Body) and material else item)
    return world


def run(seconds, *items, fps=24, **settings):
    return world_of(*items, **settings).simulate(round(seconds * fps) + 1, fps)


def turn(axis, degrees):
    half = np.radians(degrees) / 2
    return np.array([np.cos(half), *(np.sin(half) * np.asarray(axis) / np.linalg.norm(axis))])


def compose(p, q):
    return np.array([p[0] * q[0] - p[1:] @ q[1:], *(p[0] * q[1:] + q[0] * p[1:] + np.cross(p[1:], q[1:]))])


def matrix(rotations):
    """Rotation matrices of quaternions, with any leading axes."""
    rotations = np.asarray(rotations, float)
    rotations = rotations / np.linalg.norm(rotations, axis=-1, keepdims=True)
    cross = np.cross(np.eye(3), rotations[..., None, 1:])
    return np.eye(3) + 2 * rotations[..., 0, None, None] * cross + 2 * cross @ cross


def degrees_between(p, q):
    chord = np.linalg.norm(matrix(p) - matrix(q), axis=(-2, -1)) / np.sqrt(8)
    return np.degrees(2 * np.arcsin(chord.clip(0, 1)))


def angle_about(axis, rotations):
    """The angle through a run of rotations about one axis, counting whole turns."""
    return np.unwrap(2 * np.arctan2(rotations[:, 1:] @ axis, rotations[:, 0]))


def path_of(motion, body, points):
    """Where points of a body's mesh are in the world, frame by frame."""
    turned = np.einsum("fij,...j->f...i", matrix(motion.rotations[:, body]), points)
    return turned + motion.positions[:, body].reshape(-1, *[1] * (turned.ndim - 2), 3)


def drift(motion):
    """The farthest that any body ever is from its start."""
    return np.linalg.norm(motion.positions - motion.positions[0], axis=2).max()


def integrate(rate, start, times, substeps=20):
    """Runge-Kutta's fourth-order method for state' = rate(state)."""
    states = [np.array(start, float)]
    for h in np.diff(times) / substeps:
        s = states[-1]
        for _ in range(substeps):
            a = rate(s)
            b = rate(s + h / 2 * a)
            c = rate(s + h / 2 * b)
            s = s + h / 6 * (a + 2 * b + 2 * c + rate(s + h * c))
        states.append(s)
    return np.array(states)


def turning_rate(inertia, angular_momentum):
    """q' = ½ (0, ω) q, with ω = R I₀⁻¹ Rᵀ L"""
    inverse = np.linalg.inv(inertia)

    def rate(q):
        r = matrix(q)
        return compose(np.array([0, *(r @ inverse @ r.T @ angular_momentum)]), q) / 2

    return rate


def scattered(seed, count=10, speed=2.0, **material):
    """Assorted spinning bodies, apart from each other and flying at the origin."""
    random = np.random.default_rng(seed)
    bodies = []
    for place in random.permutation(list(itertools.product((-0.45, 0, 0.45), repeat=3)))[:count]:
        shapes = box(0.3, 0.2, 0.1), ball(0.15), cylinder(0.12, 0.25), capsule(0.08, 0.1), pebble(random, 0.4)
        settings = {
            "linear_velocity": speed * (random.normal(0, 0.1, 3) - place),
            "angular_velocity": random.normal(0, 2 * speed, 3),
            "density": 10 ** random.uniform(2, 4),
            "friction": random.uniform(0, 1),
            "restitution": random.choice([0, 0.3, 0.8, 1]),
        }
        bodies.append(Body(shapes[random.integers(5)], place, random.normal(size=4), **settings | material))
    return bodies
