"""Meshes for the tests of smooth surfaces, rounded to 32 bits as Blender's are."""

import numpy as np
from core_scenes import lathe_mesh
from manifold3d import Manifold

from rigid_addon import solids
from rigid_addon.core import Shape


def smooth(mesh, **options):
    vertices, triangles = (mesh.vertices, mesh.triangles) if isinstance(mesh, solids.Solid) else mesh
    return Shape.from_mesh(np.asarray(vertices, np.float32), triangles, **{"smooth": True} | options)


def globe(axes=1.0, sides=24):
    """A UV sphere, stretched."""
    angles = np.linspace(0, np.pi, sides // 2 + 1)[1:-1]
    vertices, triangles = lathe_mesh(-1, list(zip(np.sin(angles), -np.cos(angles))), 1, sides)
    return vertices * axes, triangles


def strip(xs, zs, width=0.2):
    """An open surface along a profile."""
    vertices = np.array([(x, y, z) for x, z in zip(xs, zs) for y in (-width / 2, width / 2)])
    triangles = [t for i in range(0, len(vertices) - 2, 2) for t in ((i, i + 2, i + 1), (i + 1, i + 2, i + 3))]
    return vertices, np.array(triangles)


def bowl(radius, wall):
    """Half a ball, whose hollow's lowest point is the origin."""
    arc = np.radians(np.arange(0, 91, 9))
    inner, outer = ([(r * np.sin(a), radius - r * np.cos(a)) for a in arc] for r in (radius, radius + wall))
    return solids.revolved(outer + inner[::-1], 32)


def torus(radius, tube):
    around = np.arange(12) * np.pi / 6
    return solids.revolved(list(zip(radius + tube * np.cos(around), tube * np.sin(around))), 32)


def wheel(sides, width, taper=1.0):
    """Of radius 1. Its ends are cut into slivers, as Blender cuts a polygon."""
    vertices, triangles = lathe_mesh(-width / 2, [(1, -width / 2), (taper, width / 2)], width / 2, sides)
    ends = [(first, first + i, first + i + 1) for first in (0, sides) for i in range(1, sides - 1)]
    return vertices[:-2], np.vstack([triangles[triangles.max(axis=1) < 2 * sides], ends])


def points_on(shape, rows=12):
    """Many on its smooth surface, in its mesh's axes, straight from the formula for a patch."""
    patches = shape.collider(True).patches
    w = np.array([(i, j, rows - i - j) for i in range(rows + 1) for j in range(rows + 1 - i)]) / rows
    after, middle = np.roll(w, -1, axis=1), w.prod(axis=1, keepdims=True) / 2
    weights = w, w * w * after + middle, after * after * w + middle
    points = sum(a @ b for a, b in zip(weights, (patches.vertices[patches.triangles], *patches.offsets)))
    return points.reshape(-1, 3) @ shape.principal_axes.T + shape.center_of_mass


def bevelled_box(side, bevel):
    corner = solids.Solid.of(Manifold.sphere(bevel, 12)).vertices
    middles = (np.array(list(np.ndindex(2, 2, 2))) - 0.5) * (side - 2 * bevel)
    return solids.Solid.of(Manifold.hull_points((middles[:, None] + corner).reshape(-1, 3)))
