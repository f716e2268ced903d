"""Several closed parts as one solid: overlaps count once, and cavities are empty."""

from collections.abc import Callable

import numpy as np
from manifold3d import Manifold, Mesh64, OpType

from .collider import Floats, Indices, Triangles
from .topology import Flags, Integers, compacted, members


def manifold_of(mesh: Triangles, marks: Integers | None = None) -> Manifold:
    """A triangle's mark, which is not negative, stays on all that is cut from it."""
    face_ids = None if marks is None else marks.astype(np.uint64)
    return Manifold(Mesh64(mesh.vertices, mesh.triangles.astype(np.uint64), face_id=face_ids))


def inside_test(solid: Triangles) -> Callable[[Floats], Flags]:
    """A function that tells which points are in the solid."""
    manifold = manifold_of(solid)
    return lambda points: np.array(manifold.winding_number(points), int) > 0


def united(
    vertices: Floats, triangles: Indices, labels: Integers, turned: Flags, notes: list[str]
) -> tuple[Triangles, bool]:
    """The solid that closed, outward-facing parts make, and whether any had its normals drawn the wrong way.

    `turned` marks the triangles that were drawn facing into their part, which is right for the wall of a cavity.
    """
    if (labels == labels[0]).all():
        return compacted(vertices, triangles), bool(turned.any())
    union, misdrawn = union_of(Triangles(vertices, triangles), labels, turned, notes)
    mesh = union.to_mesh64()
    return Triangles(np.array(mesh.vert_properties[:, :3]), np.array(mesh.tri_verts, np.int32)), misdrawn


def union_of(
    mesh: Triangles, labels: Integers, turned: Flags, notes: list[str], marks: Integers | None = None
) -> tuple[Manifold, bool]:
    selections, parts = members(labels), []
    for selection in selections:
        used, numbers = np.unique(mesh.triangles[selection].ravel(), return_inverse=True)
        own = Triangles(mesh.vertices[used], numbers.reshape(-1, 3).astype(np.int32))
        parts.append(manifold_of(own, None if marks is None else marks[selection]))
    hosts = _hosts_of_cavities(parts, np.array([turned[selection].mean() > 0.5 for selection in selections]))
    misdrawn = any((turned[selection] != (part in hosts)).any() for part, selection in enumerate(selections))
    for cavity, host in hosts.items():
        parts[host] = parts[host] - parts[cavity]
    solids = [part for index, part in enumerate(parts) if index not in hosts]
    union = Manifold.batch_boolean(solids, OpType.Add)
    if hosts:
        notes.append(f"Inner surfaces that face the other way were taken as cavities ({len(hosts):,}).")
    if union.volume() < (1 - 1e-6) * sum(solid.volume() for solid in solids):
        notes.append("Parts overlap, and the volume that they share counts once.")
    return union, misdrawn


def _hosts_of_cavities(parts: list[Manifold], inward: Flags) -> dict[int, int]:
    """A part is a cavity if the smallest part round it is solid and is drawn facing the other way."""
    hosts: dict[int, int] = {}
    if inward.all() or not inward.any():
        return hosts
    volumes, boxes = np.array([part.volume() for part in parts]), np.array([part.bounding_box() for part in parts])
    for part in np.argsort(-volumes).tolist():
        around = (boxes[:, :3] <= boxes[part, :3]).all(axis=1) & (boxes[:, 3:] >= boxes[part, 3:]).all(axis=1)
        candidates = np.flatnonzero(around & (volumes > (1 + 1e-6) * volumes[part]))
        for host in candidates[np.argsort(volumes[candidates])].tolist():
            if (parts[part] - parts[host]).volume() <= 1e-9 * volumes[part]:
                if host not in hosts and inward[host] != inward[part]:
                    hosts[part] = host
                break
    return hosts
