"""Plain meshes as arrays, for the examples and the benchmarks. Lengths are in metres."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from manifold3d import CrossSection, Manifold
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Solid:
    vertices: NDArray[np.float64]
    faces: NDArray[np.int64]  # all triangles or all quads

    @classmethod
    def of(cls, manifold: Manifold) -> "Solid":
        mesh = manifold.to_mesh64()
        return cls(np.array(mesh.vert_properties), np.array(mesh.tri_verts, np.int64))

    @property
    def triangles(self) -> NDArray[np.int64]:
        return np.vstack([self.faces[:, [0, i - 1, i]] for i in range(2, self.faces.shape[1])])

    def shifted(self, offset: ArrayLike) -> "Solid":
        return Solid(self.vertices + np.asarray(offset), self.faces)


def box(x: float, y: float, z: float) -> Solid:
    return Solid.of(Manifold.cube((x, y, z), center=True))


def cube(side: float) -> Solid:
    return box(side, side, side)


def ball(radius: float) -> Solid:
    return Solid.of(Manifold.sphere(radius, 48))


def cylinder(radius: float, height: float) -> Solid:
    return Solid.of(Manifold.cylinder(height, radius, quality=32, center=True))


def revolved(outline: Sequence[tuple[float, float]], segments: int = 32) -> Solid:
    """What a lathe makes of an anticlockwise outline of (radius, height) points."""
    return Solid.of(CrossSection([outline]).revolve(segments))


def ring(radius: float, wire_radius: float) -> Solid:
    return Solid.of(CrossSection.circle(wire_radius, 8).translate((radius, 0)).revolve(20))


def cup(radius: float, height: float, wall: float) -> Solid:
    """Stands on z = 0."""
    inner = radius - wall
    return revolved([(0, 0), (radius, 0), (radius, height), (inner, height), (inner, wall), (0, wall)], 24)


def rock(random: np.random.Generator, radius: float, corners: int = 16) -> Solid:
    points = random.normal(size=(corners, 3))
    points *= radius * random.uniform(0.6, 1, 3) / np.linalg.norm(points, axis=1, keepdims=True)
    return Solid.of(Manifold.hull_points(points))


def landscape(side: float, cells: int, height: Callable[[NDArray, NDArray], NDArray]) -> Solid:
    """An open surface z = height(x, y) of cells × cells quads."""
    x, y = (np.mgrid[: cells + 1, : cells + 1] / cells - 0.5) * side
    return Solid(np.stack([x, y, height(x, y)], axis=-1).reshape(-1, 3), _quads(cells + 1, cells + 1))


def _quads(rows: int, columns: int) -> NDArray[np.int64]:
    """Between a grid of vertices."""
    index = np.arange(rows * columns).reshape(rows, columns)
    return np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1).reshape(-1, 4)


def gutter(line: NDArray, ups: NDArray, radius: float, sides: int = 10) -> Solid:
    """Half a pipe of no thickness, whose lowest line runs through these points and which is open along `ups`."""
    across = np.cross(ups, np.gradient(line, axis=0))
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    angles = np.linspace(-np.pi / 2, np.pi / 2, sides + 1)[:, None]
    points = line[:, None] + radius * (np.sin(angles) * across[:, None] + (1 - np.cos(angles)) * ups[:, None])
    return Solid(points.reshape(-1, 3), _quads(*points.shape[:2]))


def shards(random: np.random.Generator, size: tuple[float, float, float], count: int) -> list[Solid]:
    """A box about the origin, broken into the Voronoi cells of random points."""
    seeds = random.uniform(-0.5, 0.5, (count, 3)) * size
    pieces = []
    for seed in seeds:
        cell = Manifold.cube(size, center=True)
        distances = np.linalg.norm(seeds - seed, axis=1)
        for other in distances.argsort()[1:]:
            if distances[other] / 2 > np.linalg.norm(Solid.of(cell).vertices - seed, axis=1).max():
                break  # this seed and all further ones are too far away to cut the cell
            inward = (seed - seeds[other]) / distances[other]
            cell = cell.trim_by_plane(inward, inward @ (seed + seeds[other]) / 2)
        pieces.append(Solid.of(cell))
    return pieces
