"""Ten-second scenes of the size that people bake. `scale` multiplies the number of bodies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from rigid_addon import solids
from rigid_addon.solids import Solid

from .scenes import Part, Run, Setup, ground, in_place, turn

SECONDS = 10
SPACING = 0.7  # m between bodies that start in a grid; none is more than 0.6 across


@dataclass
class Load:
    setup: Setup
    floor: Callable[[NDArray, NDArray], NDArray | float] = lambda x, y: 0.0  # the ground's height

    def penetration(self, run: Run) -> float:
        """How deep the lowest vertex ends under the ground, in metres: a fast engine must be a sound one too."""
        turns = Rotation.from_quat(run.rotations[-1], scalar_first=True).as_matrix()
        meshes = {i: part.solid.vertices for i, part in enumerate(self.setup.parts) if not part.passive} | run.pieces
        x, y, z = np.vstack([v @ turns[i].T + run.positions[-1, i] for i, v in meshes.items() if i not in run.gone]).T
        return max(0.0, (self.floor(x, y) - z).max())


def shower(kinds: Sequence[Solid], form: str, count: int, layers: int, height: float) -> tuple[list[Part], float]:
    """Bodies turned at random in a square grid, and half the grid's width."""
    across = int(np.ceil(np.sqrt(count / layers)))
    z, x, y = np.unravel_index(np.arange(count), (layers, across, across))
    places = SPACING * np.stack([x - (across - 1) / 2, y - (across - 1) / 2, z], axis=1) + (0, 0, height)
    turns = Rotation.random(count, rng=np.random.default_rng(21))
    return [Part(kinds[i % len(kinds)], places[i], turns[i], form=form) for i in range(count)], SPACING * across / 2


def rocks() -> list[Solid]:
    random = np.random.default_rng(22)
    return [part.solid for part in in_place(solids.rock(random, 0.3) for _ in range(40))]


def pen(half_width: float) -> list[Part]:
    """Four walls and the ground."""
    wall, distance = solids.box(0.6, 2 * half_width + 2, 9), half_width + 0.5
    sides = [turn("z", angle) for angle in (0, 90, 180, 270)]
    return [*(Part(wall, side.apply((distance, 0, 4.5)), side, passive=True) for side in sides), ground(100)]


def pile(scale: float) -> Load:
    """1,000 rocks of 16 corners fall into a pen"""
    parts, half_width = shower(rocks(), "CONVEX_HULL", round(1000 * scale), 10, 0.6)
    return Load(Setup([*parts, *pen(half_width)], SECONDS, restitution=0.1))


def pile_10k(scale: float) -> Load:
    """10,000 rocks"""
    return pile(10 * scale)


def bouncy(scale: float) -> Load:
    """the 1,000 rocks, with a restitution of 0.6"""
    return Load(replace(pile(scale).setup, restitution=0.6))


def pyramid(scale: float) -> Load:
    """a heavy block falls on a pyramid of 1,240 cubes"""
    cube, layers = solids.cube(0.8), max(2, round(15 * scale ** (1 / 3)))
    parts = [
        Part(cube, (0.82 * (x - (across - 1) / 2), 0.82 * (y - (across - 1) / 2), 0.8 * level + 0.4))
        for level, across in enumerate(range(layers, 0, -1))
        for x, y in np.ndindex(across, across)
    ]
    block = Part(solids.cube(0.13 * layers), (-0.2, 0.19 * layers, 2.6 * layers), turn("xy", 40, 25), density=7800)
    return Load(Setup([*parts, block, ground(300)], SECONDS))


def demolition(scale: float) -> Load:
    """a leaning tower of 1,000 different shards drops and scatters"""
    size, lean = np.array([3.5, 4, 13]) * scale ** (1 / 3), turn("x", 12)
    parts = in_place(solids.shards(np.random.default_rng(23), tuple(size), round(1000 * scale)))
    for part in parts:
        part.position, part.rotation = lean.apply(part.position) + np.array([0, 0, 0.62 * size[2]]), lean
    return Load(Setup([*parts, ground(300)], SECONDS))


def terrain(scale: float) -> Load:
    """500 rocks tumble down a bumpy hollow of 45,000 triangles"""
    hollow = solids.landscape(36, 150, lambda x, y: (x**2 + y**2) / 36 + 0.25 * np.cos(2.2 * x) * np.sin(1.8 * y))
    parts, half_width = shower(rocks(), "CONVEX_HULL", round(500 * scale), 2, 0)
    for part in parts:
        part.position = part.position + np.array([0, 0, half_width**2 / 18 + 1])
    heights = hollow.vertices[:, 2].reshape(151, 151)

    def floor(x: NDArray, y: NDArray) -> NDArray:
        """The height of the mesh itself, whose quads are cut along the diagonal u = v."""
        (i, j), (u, v) = np.divmod(np.clip((np.array([x, y]) / 36 + 0.5) * 150, 0, 149.999), 1)
        i, j, far, near = i.astype(int), j.astype(int), np.maximum(u, v), np.minimum(u, v)
        middle = np.where(u > v, heights[i + 1, j], heights[i, j + 1])
        return (1 - far) * heights[i, j] + (far - near) * middle + near * heights[i + 1, j + 1]

    return Load(Setup([*parts, Part(hollow, form="MESH", passive=True)], SECONDS, restitution=0.1), floor)


def rings(scale: float) -> Load:
    """200 concave lengths of pipe fall into a pen"""
    pipe = solids.revolved([(0.19, -0.14), (0.26, -0.14), (0.26, 0.14), (0.19, 0.14)], 16)
    parts, half_width = shower([pipe], "MESH", round(200 * scale), 8, 0.6)
    return Load(Setup([*parts, *pen(half_width)], SECONDS))


def pebbles(scale: float) -> Load:
    """1,000 pebbles of 288 faces, all different, fall into a pen"""
    arc, count = np.linspace(0, np.pi, 13), round(1000 * scale)
    ball = solids.revolved(list(zip(np.sin(arc).round(12), -np.cos(arc))), 24)
    sizes = np.random.default_rng(25).uniform(0.17, 0.3, (count, 3))
    parts, half_width = shower(
        [Solid(ball.vertices * size, ball.faces) for size in sizes], "CONVEX_HULL", count, 10, 0.6
    )
    return Load(Setup([*parts, *pen(half_width)], SECONDS))


def smooth_pebbles(scale: float) -> Load:
    """the same pebbles, shaded smooth"""
    return Load(replace(pebbles(scale).setup, smooth=True))


def wall(scale: float) -> Load:
    """a ball strikes a wall of 1,000 loose shards"""
    width, height = 8 * scale**0.5, 4 * scale**0.5
    pieces = solids.shards(np.random.default_rng(24), (width, 0.5, height), round(1000 * scale))
    parts = in_place(piece.shifted((0, 0, height / 2)) for piece in pieces)
    # Lobbed so as to reach the middle of the wall after one second.
    ball = Part(solids.ball(height / 8), (0, -12, height / 2), form="SPHERE", velocity=(0, 12, 4.9), density=7800)
    return Load(Setup([*parts, ball, ground(300)], SECONDS))


def glued_wall(scale: float) -> Load:
    """the same wall, glued"""
    return Load(replace(wall(scale).setup, glue=3e5))


def fracture(scale: float) -> Load:
    """a ball shatters a whole stone wall into 1,000 pieces"""
    width, height = 8 * scale**0.5, 4 * scale**0.5
    whole = Part(solids.box(width, 0.5, height), (0, 0, height / 2), pieces=max(round(1000 * scale), 2))
    ball = Part(solids.ball(height / 4), (0, -30, height / 2), form="SPHERE", velocity=(0, 30, 4.9), density=7800)
    return Load(Setup([whole, ball, ground(1000)], SECONDS))


LOADS = {
    make.__name__: make
    for make in (
        pile, pyramid, demolition, terrain, bouncy, pile_10k, rings, pebbles, smooth_pebbles, wall, glued_wall, fracture
    )
}  # fmt: skip
