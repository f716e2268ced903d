"""Times the preparing of active shapes, and prints Markdown.

    uv run --python 3.13 --group benchmark scripts/preparation.py [NAME ...]

The time is the CPU time of `Shape.from_mesh` and `shape.collider(True)`, with the kernels already compiled.
"""

import argparse
from collections.abc import Callable
from functools import partial
from time import process_time

import bpy
import numpy as np
from manifold3d import CrossSection, Manifold

from rigid_addon.core import Shape, geometry
from rigid_addon.core.geometry.collider import Floats, Hulls, Indices

Mesh = tuple[Floats, Indices]


def from_manifold(solid: Manifold) -> Mesh:
    mesh = solid.to_mesh64()
    return np.array(mesh.vert_properties[:, :3]), np.array(mesh.tri_verts, np.int32)


def from_blender() -> Mesh:
    mesh = bpy.context.object.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    triangles = [triangle.vertices[:] for triangle in mesh.loop_triangles]
    return np.array([vertex.co for vertex in mesh.vertices]), np.array(triangles, np.int32)


def suzanne(levels: int) -> Mesh:
    bpy.ops.mesh.primitive_monkey_add()
    bpy.context.object.modifiers.new("Subdivision", "SUBSURF").levels = levels
    return from_blender()


def text() -> Mesh:
    bpy.ops.object.text_add()
    bpy.context.object.data.body, bpy.context.object.data.extrude = "Koma 8g", 0.1
    return from_blender()


def gear(teeth: int) -> Mesh:
    angles, radii = np.arange(6 * teeth) * np.pi / (3 * teeth), np.tile([0.9, 0.96, 1, 1, 0.96, 0.9], teeth)
    outline = CrossSection([np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1)])
    return from_manifold((outline - CrossSection.circle(0.2, 32)).extrude(0.2))


def brick() -> Mesh:
    solid = Manifold.cube((32, 16, 9.6))
    for x, y in np.ndindex(4, 2):
        solid += Manifold.cylinder(2.7, 2.4, 2.4, 32).translate((4 + 8 * x, 4 + 8 * y, 8.6))
        solid -= Manifold.cylinder(3, 2.42, 2.42, 32).translate((4 + 8 * x, 4 + 8 * y, -1))
    return from_manifold(solid)


def plate() -> Mesh:
    outline = CrossSection.square((100, 100))
    for x, y in np.ndindex(7, 8):
        outline -= CrossSection.circle(3, 32).translate((8 + 13 * x, 8 + 12 * y))
    return from_manifold(outline.extrude(3))


def bowl() -> Mesh:
    wall = CrossSection.circle(1, 80) - CrossSection.circle(0.95, 80)
    return from_manifold((wall ^ CrossSection.square((1, 1)).translate((0, -1))).revolve(96))


def ring(segments: int, sides: int, noise: float = 0.0) -> Mesh:
    """`noise` is a standard deviation, as a share of the size."""
    around, across = np.indices((segments, sides)).reshape(2, -1)
    u, v = around * 2 * np.pi / segments, across * 2 * np.pi / sides
    vertices = np.stack([(1 + 0.4 * np.cos(v)) * np.cos(u), (1 + 0.4 * np.cos(v)) * np.sin(u), 0.4 * np.sin(v)], axis=1)
    a, b, c, d = ((around + i) % segments * sides + (across + j) % sides for i, j in ((0, 0), (1, 0), (1, 1), (0, 1)))
    triangles = np.stack([a, b, c, a, c, d], axis=1).reshape(-1, 3).astype(np.int32)
    return vertices + np.random.default_rng(0).normal(0, 2.8 * noise, vertices.shape), triangles


MESHES: dict[str, Callable[[], Mesh]] = {
    "Torus of 16 segments": partial(ring, 16, 8),
    "Gear of 80 teeth": partial(gear, 80),
    "Toy brick with 8 studs and sockets": brick,
    "Text of 6 letters": text,
    "Plate with 56 holes": plate,
    "Bowl with a wall of 2.5% of its size": bowl,
    "Suzanne": partial(suzanne, 0),
    "Suzanne, subdivided once": partial(suzanne, 1),
    "Suzanne, subdivided 3 times": partial(suzanne, 3),
    "Coarse torus with noise of 0.36% of its size": partial(ring, 80, 32, 0.0036),
    "Coarse torus with noise of 1%": partial(ring, 80, 32, 0.01),
    "Fine torus with noise of 0.18%": partial(ring, 300, 120, 0.0018),
    "Dense torus with noise of 0.05%": partial(ring, 1000, 500, 0.0005),
    "Largest torus": partial(ring, 2500, 1000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the names of the meshes to try")
    names = parser.parse_args().names
    geometry.warm_up()
    print("| Mesh | Triangles | Pieces | Time |\n|---|---|---|---|")
    for name, make in MESHES.items():
        if names and not any(part in name for part in names):
            continue
        mesh, began = make(), process_time()
        collider = Shape.from_mesh(*mesh).collider(True)
        seconds = process_time() - began
        pieces = len(collider.hulls) if isinstance(collider, Hulls) else "its triangles"
        print(f"| {name} | {len(mesh[1]):,} | {pieces} | {seconds:.2g} s |", flush=True)


if __name__ == "__main__":
    main()
